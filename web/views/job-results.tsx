import type { IngestResult } from '../../lib/archive/ingest/job.js';
import { inCollection } from '../addresses.js';
import { listingOf, useCall } from '../api/queries.js';
import { label, number } from '../format.js';
import { Section } from '../ui/layout.js';
import { Table } from '../ui/lists.js';
import { Await, Empty } from '../ui/states.js';
import { runAddress } from './datasets/catalogue.js';
import { MadeFiles } from './datasets/result.js';
import type { Job } from './jobs.js';
import { ProfileResult } from './tools/profile.js';
import { ToolRunResult } from './tools/runs.js';

const TITLES = new Map([
  ['derive', 'Dataset'],
  ['tool', 'Tool run'],
  ['profile', 'Content profile'],
  ['nearest', 'Nearest captures'],
]);

export const jobTitle = ({ type, queue }: Job): string =>
  (TITLES.get(type) ?? label(type)) + (type === 'derive' && queue.startsWith('example') ? ' example' : '');

function Ingested({ job, collection }: { job: string; collection: string }) {
  return (
    <Section title="Taken in" actions={<a href={inCollection(collection, ['search'])}>Search the collection</a>}>
      <Await answer={useCall('jobResult', { job })}>
        {({ result }) => (
          <Table
            label="Containers"
            listing={listingOf((result as IngestResult).containers)}
            size={20}
            empty={<Empty title="No web archive was taken in">See the problems below, if there are any.</Empty>}
            columns={[
              { title: 'File', cell: ({ name }) => <bdi>{name}</bdi> },
              { title: 'Outcome', cell: ({ added }) => (added ? 'Added' : 'The collection had it already') },
              { title: 'Items', kind: 'number', cell: ({ items }) => number(items) },
            ]}
          />
        )}
      </Await>
    </Section>
  );
}

function Files({ job: { id, type, collection = '' } }: { job: Job }) {
  return (
    <Section title="Files">
      <Await answer={useCall('listDatasetFiles', { job: id })}>
        {({ entries }) => (
          <>
            <MadeFiles job={id} files={entries} />
            {type === 'derive' && (
              <p class="chips">
                Preview and chart:
                {[...new Set(entries.map(({ dataset }) => dataset))].map((dataset) => (
                  <a key={dataset} class="chip" href={runAddress(collection, dataset, id)}>
                    {dataset}
                  </a>
                ))}
              </p>
            )}
          </>
        )}
      </Await>
    </Section>
  );
}

/** What a job that has succeeded made, or where to find it. */
export function JobResult({ job }: { job: Job }) {
  const { id, type, chain, collection } = job;
  if (chain.includes('tool')) return <ToolRunResult job={id} />;
  if (type === 'profile') return <ProfileResult job={id} />;
  if (type === 'derive' || type === 'export') return <Files job={job} />;
  if (!collection) return null;
  if (type === 'ingest') return <Ingested job={id} collection={collection} />;
  return (
    <p>
      <a href={inCollection(collection, type === 'train-model' ? ['tools', 'mining'] : ['search'])}>
        See the result in the collection
      </a>
    </p>
  );
}
