import type { IngestResult } from '../../lib/archive/ingest/job.js';
import type { PackageIngestResult } from '../../lib/packages/ingest-job.js';
import { inCollection } from '../addresses.js';
import { listingOf, useCall } from '../api/queries.js';
import { label, number } from '../format.js';
import { Section } from '../ui/layout.js';
import { Table } from '../ui/lists.js';
import { Await, Empty } from '../ui/states.js';
import { runAddress } from './datasets/catalogue.js';
import { MadeFiles } from './datasets/result.js';
import type { Job } from './jobs.js';
import { MadePackage } from './packages/dip.js';
import { ValidationReport } from './packages/findings.js';
import { packageAddress } from './packages/packages.js';
import { ProfileResult } from './tools/profile.js';
import { ToolRunResult } from './tools/runs.js';

const TITLES = new Map([
  ['derive', 'Dataset'],
  ['tool', 'Tool run'],
  ['profile', 'Content profile'],
  ['sip', 'SIP'],
  ['dip', 'DIP'],
  ['roll-back-package', 'Rollback of a package'],
  ['correct-package', 'New version of a package'],
  ['validate-package', 'Validation'],
  ['audit', 'Fixity check'],
  ['mine', 'Text mining'],
  ['mine-with-tool', 'Text mining'],
  ['nearest', 'Nearest captures'],
]);

export const jobTitle = ({ type, chain, queue }: Job): string => {
  if (chain.includes('ingest-package')) return type === 'sip' ? 'Files to AIP' : 'SIP to AIP';
  return type === 'derive' && queue.startsWith('example') ? 'Dataset example' : (TITLES.get(type) ?? label(type));
};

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

function IngestedPackage({ job: { id, chain, collection = '' } }: { job: Job }) {
  return (
    <Await answer={useCall('jobResult', { job: id, link: chain.indexOf('ingest-package') })}>
      {({ result }) => {
        const made = (result as PackageIngestResult).package;
        return (
          made && (
            <p>
              <a class="button primary" href={packageAddress(collection, made)}>
                Open the package
              </a>
            </p>
          )
        );
      }}
    </Await>
  );
}

/** Where the effect of a job shows, if not in search. */
const PLACES = new Map([
  ['train-model', ['tools', 'mining']],
  ['audit', ['packages', 'fixity']],
  ['roll-back-package', ['packages']],
  ['correct-package', ['packages']],
]);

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
  if (chain.includes('ingest-package')) return <IngestedPackage job={job} />;
  if (type === 'sip' || type === 'dip') return <MadePackage job={id} kind={type.toUpperCase()} />;
  if (type === 'validate-package') return <ValidationReport job={id} />;
  if (!collection || type === 'purge') return null;
  if (type === 'ingest') return <Ingested job={id} collection={collection} />;
  return (
    <p>
      <a href={inCollection(collection, PLACES.get(type) ?? ['search'])}>See the result in the collection</a>
    </p>
  );
}
