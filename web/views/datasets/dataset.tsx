import { jobAddress, useAddress } from '../../addresses.js';
import type { InputOf } from '../../api/client.js';
import { isSignedIn, type Listing, listingOf } from '../../api/queries.js';
import { moment } from '../../format.js';
import { Action, Ask, Check, Field, Select } from '../../ui/forms.js';
import { Section } from '../../ui/layout.js';
import { Table } from '../../ui/lists.js';
import { Await, Empty, SignInLink } from '../../ui/states.js';
import type { Collection } from '../collection.js';
import { hasResult, JobControls, JobProblems, JobState, JobTrouble, useJob } from '../jobs.js';
import { type Dataset, type Run, runAddress, useDerive } from './catalogue.js';
import { DatasetResult } from './result.js';

function Options({ dataset: { id }, run }: { dataset: Dataset; run(options: Partial<InputOf<'derive'>>): unknown }) {
  const isGraph = id.endsWith('-graph');
  return (
    <Ask
      button="Options"
      title="Run with options"
      submit="Run"
      run={(form) =>
        run({
          example: form.checked('example'),
          format: form.text('format') as 'csv',
          threshold: form.number('threshold'),
          groupBy: form.optional('groupBy') as 'domain' | undefined,
          elements: form.text('elements') ? form.words('elements') : undefined,
          mainText: form.checked('mainText') || undefined,
        })
      }
    >
      <Select
        name="format"
        label="Format of tables"
        options={{ csv: 'CSV, gzipped', parquet: 'Parquet', ...(isGraph && { gexf: 'GEXF for Gephi, and CSV' }) }}
      />
      {id.startsWith('domain-') && (
        <Select
          name="groupBy"
          label="Count by"
          options={{ domain: 'Domain (example.org)', host: 'Host (news.example.org)' }}
        />
      )}
      {id === 'domain-graph' && (
        <Field name="threshold" label="Keep pairs linked more often than" type="number" min={0} defaultValue={5} />
      )}
      {id === 'web-pages' && (
        <>
          <Field
            name="elements"
            label="Take text only from these HTML elements"
            hint="Such as: h1, p. Leave empty for all."
          />
          <Check name="mainText" label="Main text only" hint="Leaves out menus, footers and the like." />
        </>
      )}
      <Check name="example" label="An example only" />
    </Ask>
  );
}

function ShownRun({ collection, dataset, job: id }: { collection: string; dataset: Dataset; job: string }) {
  return (
    <Await answer={useJob(id)}>
      {(job) => (
        <>
          <div class="heading">
            <div aria-live="polite" class="job-state">
              <a href={jobAddress(id)}>
                {job.queue.startsWith('example') ? 'Example' : 'Full run'} of {moment(job.submitted)}
              </a>
              <JobState job={job} />
            </div>
            <JobControls job={job} addressOf={(next) => runAddress(collection, dataset.id, next)} />
          </div>
          <JobTrouble job={job} />
          {hasResult(job) && <DatasetResult job={id} dataset={dataset.id} />}
          <JobProblems job={job} />
        </>
      )}
    </Await>
  );
}

export function DatasetPage({
  collection: { name },
  dataset,
  runs,
}: {
  collection: Collection;
  dataset: Dataset;
  runs: Listing<Run>;
}) {
  const derive = useDerive(name, dataset.id);
  const job = useAddress().query.get('job') ?? runs.data?.[0]?.job.id;
  return (
    <>
      <Section
        title={dataset.title}
        lead={dataset.description}
        actions={
          isSignedIn() && (
            <>
              <Action run={() => derive({ example: true })}>Run an example</Action>
              <Action run={() => derive({})}>Run in full</Action>
              <Options dataset={dataset} run={derive} />
            </>
          )
        }
      >
        {job ? (
          <ShownRun key={job} collection={name} dataset={dataset} job={job} />
        ) : (
          <Await answer={runs}>
            {() => (
              <Empty title="It has not been made yet">
                {isSignedIn() ? 'Run an example to see what it holds.' : <SignInLink>Sign in to make it.</SignInLink>}
              </Empty>
            )}
          </Await>
        )}
      </Section>
      {dataset.columns.length > 0 && (
        <Section title="Columns">
          <Table
            label="Columns"
            listing={listingOf(dataset.columns)}
            empty={null}
            columns={[
              { title: 'Name', kind: 'short', cell: (column) => <code>{column.name}</code> },
              { title: 'Type', kind: 'short', cell: ({ type }) => type },
              { title: 'Meaning', cell: ({ description }) => description },
            ]}
          />
        </Section>
      )}
      {(runs.data?.length ?? 0) > 1 && (
        <Section title="All runs">
          <Table
            label="Runs"
            listing={runs}
            size={10}
            empty={null}
            columns={[
              {
                title: 'Run',
                cell: (run) => (
                  <a href={runAddress(name, dataset.id, run.job.id)} onClick={() => scrollTo(0, 0)}>
                    {run.example ? 'Example' : 'Full run'} of {moment(run.job.submitted)}
                  </a>
                ),
              },
              { title: 'Format', cell: ({ format }) => format.toUpperCase() },
              { title: 'State', cell: (run) => <JobState job={run.job} /> },
            ]}
          />
        </Section>
      )}
    </>
  );
}
