import type { ResultOf } from '../../api/client.js';
import { listingOf, useCall } from '../../api/queries.js';
import { count, label } from '../../format.js';
import { Badge, Facts, Section } from '../../ui/layout.js';
import { Table } from '../../ui/lists.js';
import { Await } from '../../ui/states.js';

const TONES = { error: 'bad', warning: 'warn', info: 'plain' } as const;

export const Findings = ({ findings }: Pick<ResultOf<'validationReport'>, 'findings'>) => (
  <Table
    label="Findings"
    listing={listingOf(findings)}
    size={20}
    textOf={(finding) => Object.values(finding).join(' ')}
    empty={null}
    columns={[
      { title: 'Rule', kind: 'short', cell: ({ rule }) => <strong>{rule}</strong> },
      { title: 'Level', kind: 'short', cell: ({ level }) => <Badge tone={TONES[level]}>{label(level)}</Badge> },
      { title: 'File', cell: ({ file }) => <bdi>{file}</bdi> },
      { title: 'Finding', cell: ({ message }) => message },
    ]}
  />
);

export const ValidationReport = ({ job }: { job: string }) => (
  <Await answer={useCall('validationReport', { job })}>
    {({ valid, kind, version, counts, findings, checks }) => (
      <Section title="Report">
        <p class={valid ? 'callout good' : 'callout bad'}>
          <strong>
            {valid ? 'Valid' : 'Not valid'}
            {kind && ` as ${kind} ${version ?? ''}`.trimEnd()}:
          </strong>{' '}
          {count(counts.error, 'error')}, {count(counts.warning, 'warning')}.
        </p>
        <Findings findings={findings} />
        <div class="card">
          <h3>Checks</h3>
          <Facts
            of={Object.fromEntries(
              checks.map(({ name, ran, note }) => [
                label(name),
                [ran ? 'Ran' : 'Did not run', note].filter(Boolean).join(': '),
              ]),
            )}
          />
        </div>
      </Section>
    )}
  </Await>
);
