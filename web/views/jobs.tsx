import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Job } from '../../lib/api/operations/jobs.js';
import { address, inCollection, jobAddress, useAddress } from '../addresses.js';
import { change, type Listing, refresh, useCall, useListing } from '../api/queries.js';
import { count, duration, label, moment, number } from '../format.js';
import { Action, Ask } from '../ui/forms.js';
import { Badge, Facts, Heading, Section, Tabs, type Tone } from '../ui/layout.js';
import { Table } from '../ui/lists.js';
import { Await, Empty } from '../ui/states.js';
import { JobResult, jobTitle } from './job-results.js';

export type { Job };

export const isActive = ({ state }: Pick<Job, 'state'>): boolean => state === 'queued' || state === 'running';
export const anyActive = (jobs: Job[]): boolean => jobs.some(isActive);

export const hasResult = ({ state, withheld }: Job): boolean => state === 'succeeded' && !withheld;

export const QUEUE_NAMES: Record<Job['queue'], string> = {
  example: 'Example runs',
  full: 'Full runs',
  'example-single': 'Short example runs',
  'full-single': 'Short full runs',
};

const STATES: Record<Job['state'], [string, Tone]> = {
  queued: ['Waiting', 'plain'],
  running: ['Running', 'busy'],
  succeeded: ['Done', 'good'],
  failed: ['Failed', 'bad'],
  cancelled: ['Cancelled', 'warn'],
};

/** When one of these jobs ends, all on the screen is read again. */
export function useRefreshAfter(jobs: Job[] = []): void {
  const active = jobs.filter(isActive).map(({ id }) => id);
  const before = useRef(active);
  useEffect(() => {
    if (before.current.some((id) => !active.includes(id))) void refresh();
    before.current = active;
  }, [active.join()]);
}

/** Follows a job until it ends. */
export function useJob(job: string) {
  const answer = useCall('getJob', { job }, { pollWhile: isActive });
  useRefreshAfter(answer.data && [answer.data]);
  return answer;
}

/** Follows a job that is started from a page, without leaving it. `state` shows the job until it has succeeded. */
export function useStartedJob() {
  const [submitted, setSubmitted] = useState<Job>();
  const job = useCall('getJob', submitted ? { job: submitted.id } : false, { pollWhile: isActive }).data ?? submitted;
  useRefreshAfter(job && [job]);
  return {
    start: async (submission: Promise<Job>) => setSubmitted(await submission),
    isBusy: job !== undefined && isActive(job),
    state: job && job.state !== 'succeeded' && (
      <div class="job-state" role="status">
        <a href={jobAddress(job.id)}>{jobTitle(job)}</a>
        <JobState job={job} />
      </div>
    ),
  };
}

export function JobBadge({ job }: { job: Job }) {
  const problems = job.problemCounts.failed + job.problemCounts.damaged;
  const [text, tone] = STATES[job.state];
  if (job.state === 'succeeded' && problems > 0) return <Badge tone="warn">Done, {count(problems, 'problem')}</Badge>;
  return <Badge tone={tone}>{text}</Badge>;
}

/** A job's state and, until it ends, its queue, stage and progress. */
export function JobState({ job }: { job: Job }) {
  const { state, stages, stage, progress, position, waiting } = job;
  const left = progress?.expectedEnd ? Date.parse(progress.expectedEnd) - Date.now() : 0;
  const notes = [
    state === 'queued'
      ? `Number ${position ?? 1} in line`
      : `Stage ${Math.min(stage + 1, stages.length)} of ${stages.length}: ${stages[stage] ?? 'finishing'}`,
    `Queue: ${QUEUE_NAMES[job.queue].toLowerCase()}`,
    left > 0 && `About ${duration(left)} left`,
    waiting,
  ];
  return (
    <div class="job-state">
      <JobBadge job={job} />
      {state === 'running' && (
        <progress
          aria-label="Progress of the stage"
          {...(progress?.total && { value: progress.done, max: progress.total })}
        />
      )}
      {isActive(job) && <small>{notes.filter(Boolean).join(' · ')}</small>}
    </div>
  );
}

const timeTaken = ({ started, ended }: Job) => started && ended && duration(Date.parse(ended) - Date.parse(started));

interface JobTableProps {
  label: string;
  listing: Listing<Job>;
  empty: ComponentChildren;
  showsCollection?: boolean;
  size?: number;
}

export const JobTable = ({ showsCollection = false, ...table }: JobTableProps) => (
  <Table
    {...table}
    keyOf={({ id }) => id}
    columns={[
      { title: 'Job', cell: (job) => <a href={jobAddress(job.id)}>{jobTitle(job)}</a> },
      showsCollection && {
        title: 'Collection',
        cell: ({ collection }) => collection && <a href={inCollection(collection)}>{collection}</a>,
      },
      { title: 'State', cell: (job) => <JobState job={job} /> },
      { title: 'By', cell: ({ owner }) => owner },
      { title: 'Submitted', kind: 'short', cell: ({ submitted }) => moment(submitted) },
      { title: 'Took', kind: 'number', cell: timeTaken },
    ]}
  />
);

export function JobsPage() {
  const { query } = useAddress();
  const state = (Object.keys(STATES) as Job['state'][]).find((each) => each === query.get('state'));
  const jobs = useListing('listJobs', { state }, { pollWhile: anyActive });
  const tabs = [[undefined, ['All']] as const, ...Object.entries(STATES)].map(([name, [text]]) => ({
    href: address(['jobs'], { state: name }),
    text,
    isCurrent: name === state,
  }));
  return (
    <>
      <Heading title="Jobs" lead="Jobs go on when you close this page." />
      <Tabs label="State" tabs={tabs} />
      <JobTable
        key={state}
        label="Jobs"
        listing={jobs}
        showsCollection
        empty={
          <Empty title="No jobs here">
            Add files to <a href="/">a collection</a>, or make a dataset from one.
          </Empty>
        }
      />
    </>
  );
}

const PROBLEM_TONES = { failed: 'bad', damaged: 'warn', skipped: 'plain', cut: 'plain' } as const;

/** What a job could not use, or used only in part. */
export function JobProblems({ job }: { job: Job }) {
  const counts = Object.entries(job.problemCounts).filter(([, amount]) => amount > 0);
  if (counts.length === 0) return null;
  return (
    <Section title="Problems" lead={counts.map(([level, amount]) => `${number(amount)} ${level}`).join(', ')}>
      <ProblemTable job={job.id} />
    </Section>
  );
}

const ProblemTable = ({ job }: { job: string }) => (
  <Table
    label="Problems"
    listing={useListing('jobProblems', { job })}
    size={20}
    textOf={({ level, file, cause }) => `${level} ${file} ${cause}`}
    empty={<p class="quiet">The details are not open to you. Run the job again to see them.</p>}
    columns={[
      { title: 'File', cell: ({ file }) => <bdi>{file}</bdi> },
      { title: 'Level', kind: 'short', cell: ({ level }) => <Badge tone={PROBLEM_TONES[level]}>{label(level)}</Badge> },
      { title: 'Cause', cell: ({ cause }) => cause },
      { title: 'At byte', kind: 'number', cell: ({ offset }) => offset !== undefined && number(offset) },
    ]}
  />
);

export function JobControls({ job, addressOf = jobAddress }: { job: Job; addressOf?(job: string): string }) {
  const { go } = useAddress();
  const input = { job: job.id };
  if (isActive(job))
    return (
      <Ask button="Stop the job" title="Stop this job?" isDestructive run={() => change('cancelJob', input)}>
        <p>It can be taken up again where it stopped.</p>
      </Ask>
    );
  if (job.state !== 'succeeded') return <Action run={() => change('retryJob', input)}>Take it up again</Action>;
  if (!job.withheld && !job.type.startsWith('derive')) return null;
  return <Action run={async () => go(addressOf((await change('rerunJob', input)).id))}>Run again</Action>;
}

/** Why a job has no result to show, if that is so. */
export const JobTrouble = ({ job }: { job: Job }) => (
  <>
    {job.error && (
      <p class="callout bad" role="alert">
        {job.error}
      </p>
    )}
    {job.withheld && (
      <p class="callout warn">
        Some of what this job read has since been restricted or removed, so its result is closed. Run it again.
      </p>
    )}
  </>
);

export function JobPage({ job: id }: { job: string }) {
  const answer = useJob(id);
  const { data } = answer;
  return (
    <>
      <Heading title={data ? jobTitle(data) : 'Job'}>{data && <JobControls job={data} />}</Heading>
      <Await answer={answer}>
        {(job) => (
          <>
            <div class="card">
              <div aria-live="polite">
                <JobState job={job} />
              </div>
              <ol class="steps" aria-label="Stages">
                {job.stages.map((name, index) => (
                  <li
                    key={index}
                    class={index < job.stage ? 'done' : undefined}
                    aria-current={index === job.stage && 'step'}
                  >
                    {label(name)}
                  </li>
                ))}
              </ol>
              <Facts
                of={{
                  Collection: job.collection && <a href={inCollection(job.collection)}>{job.collection}</a>,
                  Submitted: `${moment(job.submitted)} by ${job.owner}`,
                  Queue: QUEUE_NAMES[job.queue],
                  Took: timeTaken(job),
                  Replaces: job.replaces && <a href={jobAddress(job.replaces)}>An earlier run</a>,
                  Id: <code>{job.id}</code>,
                }}
              />
            </div>
            <JobTrouble job={job} />
            {hasResult(job) && <JobResult job={job} />}
            <JobProblems job={job} />
          </>
        )}
      </Await>
    </>
  );
}
