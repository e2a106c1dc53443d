import { group } from 'd3-array';
import { useEffect } from 'preact/hooks';
import { inCollection, useAddress } from '../../addresses.js';
import type { EntryOf, InputOf } from '../../api/client.js';
import { change, isSignedIn, useCall, useListing } from '../../api/queries.js';
import { day } from '../../format.js';
import { Action } from '../../ui/forms.js';
import { Section } from '../../ui/layout.js';
import { Await, Empty, Failure, SignInLink } from '../../ui/states.js';
import type { AreaProps } from '../collection.js';
import { isActive, JobBadge, useRefreshAfter } from '../jobs.js';
import { DatasetPage } from './dataset.js';

export type Dataset = EntryOf<'listDatasets'>;
export type Run = EntryOf<'listDatasetRuns'>;

/** The catalogue looks this far back for the latest run of each dataset. "Jobs" has all. */
const MOST_RUNS = 1000;

export const runAddress = (collection: string, dataset: string, job?: string): string =>
  inCollection(collection, ['datasets', dataset], { job });

/** Gives the function that starts a run and opens its page. */
export function useDerive(collection: string, dataset: string) {
  const { go } = useAddress();
  return async (options: Partial<InputOf<'derive'>>) =>
    go(runAddress(collection, dataset, (await change('derive', { ...options, collection, datasets: [dataset] })).id));
}

function Tile({ collection, dataset, runs }: { collection: string; dataset: Dataset; runs: Run[] }) {
  const derive = useDerive(collection, dataset.id);
  const latest = [true, false].flatMap((example) => runs.find((run) => run.example === example) ?? []);
  return (
    <li class="card">
      <h3>
        <a href={runAddress(collection, dataset.id)}>{dataset.title}</a>
      </h3>
      <p class="quiet">{dataset.description}</p>
      {latest.map(({ job, example }) => (
        <p key={job.id}>
          <a href={runAddress(collection, dataset.id, job.id)}>
            {example ? 'Example' : 'Full run'} of {day(job.submitted)}
          </a>{' '}
          <JobBadge job={job} />
        </p>
      ))}
      {isSignedIn() && (
        <div class="actions">
          <Action label={`Run an example of ${dataset.title}`} run={() => derive({ example: true })}>
            Run an example
          </Action>
          <Action label={`Run in full: ${dataset.title}`} run={() => derive({})}>
            Run in full
          </Action>
        </div>
      )}
    </li>
  );
}

export function Datasets({ collection, subject }: AreaProps) {
  const { name } = collection;
  const catalogue = useCall('listDatasets', {});
  const runs = useListing(
    'listDatasetRuns',
    { collection: name, limit: 200 },
    { pollWhile: (rows) => rows.some(({ job }) => isActive(job)) },
  );
  useEffect(() => void ((runs.data?.length ?? 0) < MOST_RUNS && runs.more?.()), [runs.data]);
  useRefreshAfter(runs.data?.map(({ job }) => job));
  const runsOf = ({ id }: Dataset) => runs.data?.filter(({ datasets }) => datasets.includes(id));
  return (
    <Await answer={catalogue}>
      {({ entries }) => {
        const dataset = entries.find(({ id }) => id === subject);
        if (dataset)
          return <DatasetPage collection={collection} dataset={dataset} runs={{ ...runs, data: runsOf(dataset) }} />;
        if (subject)
          return (
            <Empty title="There is no such dataset">
              See <a href={inCollection(name, ['datasets'])}>those that can be made</a>.
            </Empty>
          );
        return (
          <>
            <p class="quiet">
              An example reads a small sample and shows what a dataset holds. A full run reads the whole collection.{' '}
              {!isSignedIn() && <SignInLink>Sign in to make one.</SignInLink>}
            </p>
            {runs.error && <Failure error={runs.error} retry={runs.refetch} />}
            {[...group(entries, ({ category }) => category)].map(([category, datasets]) => (
              <Section key={category} title={category}>
                <ul class="tiles">
                  {datasets.map((each) => (
                    <Tile key={each.id} collection={name} dataset={each} runs={runsOf(each) ?? []} />
                  ))}
                </ul>
              </Section>
            ))}
          </>
        );
      }}
    </Await>
  );
}
