import { download, type EntryOf, type ResultOf, urlOf } from '../../api/client.js';
import { listingOf, useCall } from '../../api/queries.js';
import { Bars } from '../../charts/bars.js';
import { bytes, count, number, shellWord } from '../../format.js';
import { Action } from '../../ui/forms.js';
import { Copyable, Facts, Section } from '../../ui/layout.js';
import { Table } from '../../ui/lists.js';
import { Await, Empty, lazy } from '../../ui/states.js';

const Network = lazy(async () => (await import('../../charts/network.js')).Network);

type Made = { job: string; dataset: string };
type Manifest = ResultOf<'datasetManifest'>;

/** The files of a dataset or an export. */
export const MadeFiles = ({ job, files }: { job: string; files: EntryOf<'listDatasetFiles'>[] }) => (
  <Table
    label="Files"
    listing={listingOf(files)}
    size={10}
    textOf={({ name }) => name}
    empty={<Empty title="No file was made">Nothing in the collection belongs in it.</Empty>}
    columns={[
      {
        title: 'File',
        cell: ({ name, sha256 }) => (
          <>
            <strong>{name}</strong>
            <small>SHA-256 {sha256}</small>
          </>
        ),
      },
      { title: 'Records', kind: 'number', cell: ({ rows }) => number(rows) },
      { title: 'Size', kind: 'number', cell: ({ size }) => bytes(size) },
      {
        title: 'Actions',
        kind: 'actions',
        cell: ({ name, dataset }) => (
          <div class="actions">
            {name === `${dataset}.csv.gz` && (
              <Action run={() => download('datasetSpreadsheet', { job, dataset })}>For a spreadsheet</Action>
            )}
            <Action kind="primary" label={`Download ${name}`} run={() => download('datasetFile', { job, name })}>
              Download
            </Action>
          </div>
        ),
      },
    ]}
  />
);

function Chart(made: Made) {
  return (
    <Await answer={useCall('datasetChart', made)}>
      {(chart) =>
        chart.nodes.length > 0 ? (
          <Section
            title="Network"
            lead={`The ${count(chart.edges.length, 'heaviest link')}, between ${count(chart.nodes.length, 'node')}.`}
          >
            <Network graph={chart} name={made.dataset} />
          </Section>
        ) : (
          chart.values.length > 0 && (
            <Section title={chart.kind === 'doughnut' ? 'Formats' : 'Most frequent'}>
              <div class="card">
                <Bars label="Counts" bars={chart.values.map(({ label, count: value }) => ({ label, value }))} />
              </div>
            </Section>
          )
        )
      }
    </Await>
  );
}

function Preview({ total, ...made }: Made & { total: number }) {
  return (
    <Await answer={useCall('datasetPreview', made)}>
      {({ columns, rows }) =>
        rows.length > 0 && (
          <Section
            title="Preview"
            lead={rows.length < total ? `The first ${rows.length} of ${count(total, 'row')}.` : undefined}
          >
            {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and must do so by keyboard */}
            <section class="grid" aria-label="Preview" tabIndex={0}>
              <table>
                <thead>
                  <tr>
                    {columns.map((column) => (
                      <th key={column} scope="col">
                        {column}
                      </th>
                    ))}
                  </tr>
                </thead>
                <tbody>
                  {rows.map((row, index) => (
                    <tr key={index}>
                      {row.map((cell, column) => (
                        <td key={column} title={cell.length > 50 ? cell : undefined}>
                          {cell}
                        </td>
                      ))}
                    </tr>
                  ))}
                </tbody>
              </table>
            </section>
          </Section>
        )
      }
    </Await>
  );
}

/** Each parameter is an option of `fonds derive`, under the same name. */
function deriveCommand({ dataset, selection, example, parameters }: Manifest): string {
  const options = Object.entries({ ...parameters, example, restricted: selection.restricted }).flatMap(
    ([name, value]) => {
      const option = `--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
      return value === true ? option : value === false || value === undefined ? [] : [option, String(value)];
    },
  );
  const words = ['fonds', 'derive', dataset, '-c', selection.collection ?? '', '--out', dataset, ...options];
  return [...words, '--endpoint', location.origin].map(shellWord).join(' ');
}

const fetchCommand = (job: string, name: string) =>
  `curl -fL -C - -H "Authorization: Bearer $FONDS_TOKEN" -o ${shellWord(`./${name}`)} ${shellWord(urlOf('datasetFile', { job, name }))}`;

export function DatasetResult(made: Made) {
  return (
    <Await answer={useCall('datasetManifest', made)}>
      {(manifest) => (
        <>
          {manifest.example && (
            <p class="callout">
              This example was made from a small sample. Use “Run in full” for the whole collection.
            </p>
          )}
          <MadeFiles job={made.job} files={manifest.files} />
          {manifest.rows === 0 && (
            <Empty title="The dataset has no rows">
              Nothing that was read belongs in it.
              {made.dataset === 'domain-graph' && ' Try a lower threshold under “Options”.'}
            </Empty>
          )}
          <Chart {...made} />
          <Preview {...made} total={manifest.rows} />
          <Section
            title="Reuse"
            lead={
              <>
                For the commands, set <code>FONDS_TOKEN</code> to <a href="/account">one of your tokens</a>.
              </>
            }
          >
            <div class="card">
              <Facts
                of={{
                  'Make it again': <Copyable text={deriveCommand(manifest)} what="command that makes it" />,
                  'Fetch it': manifest.files.length === 1 && manifest.files[0] && (
                    <Copyable text={fetchCommand(made.job, manifest.files[0].name)} what="command that fetches it" />
                  ),
                  'WASAPI listing': <Copyable text={urlOf('wasapiResult', { job: made.job })} what="address" />,
                  'Cite it': <Copyable text={manifest.citation} what="citation" />,
                }}
              />
            </div>
          </Section>
        </>
      )}
    </Await>
  );
}
