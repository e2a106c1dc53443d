import { rollups, sum } from 'd3-array';
import { jobAddress } from '../../addresses.js';
import { change, listingOf, useCall } from '../../api/queries.js';
import { Bars } from '../../charts/bars.js';
import { bytes, label, moment, number } from '../../format.js';
import { Ask, Check, Field, Select } from '../../ui/forms.js';
import { Facts, Section } from '../../ui/layout.js';
import { Table } from '../../ui/lists.js';
import { Await, Empty } from '../../ui/states.js';
import { type AreaProps, curates } from '../collection.js';
import { anyActive, hasResult, JobState, JobTrouble } from '../jobs.js';

export const ProfileResult = ({ job }: { job: string }) => (
  <Await answer={useCall('contentProfile', { job })}>
    {(profile) => {
      const types = rollups(
        profile.formats,
        (formats) => sum(formats, ({ files }) => files),
        ({ mime }) => mime,
      );
      const charts = {
        Types: types
          .sort((a, b) => b[1] - a[1])
          .slice(0, 8)
          .map(([mime, files]) => ({ label: mime, files })),
        Sizes: profile.sizes,
        Validity: profile.validity,
      };
      return (
        <>
          <Facts
            kind="figures"
            of={{
              Files: number(profile.files),
              Size: bytes(profile.bytes),
              Formats: number(profile.formats.length),
              Disputed: number(profile.disputed),
            }}
          />
          <div class="cards">
            {Object.entries(charts).map(([title, counts]) => (
              <div key={title} class="card">
                <h2>{title}</h2>
                <Bars label={title} bars={counts.map((each) => ({ label: each.label, value: each.files }))} />
              </div>
            ))}
          </div>
          <Section title="Formats">
            <Table
              label="Formats"
              listing={listingOf(profile.formats)}
              size={20}
              textOf={(format) => Object.values(format).join(' ')}
              empty={<Empty title="No file was profiled">Make the profile again with a wider query.</Empty>}
              columns={[
                { title: 'Type', cell: ({ mime }) => mime },
                { title: 'Format', cell: ({ format, version }) => [format, version].filter(Boolean).join(' ') },
                { title: 'PRONOM id', kind: 'short', cell: ({ puid }) => puid },
                { title: 'Files', kind: 'number', cell: ({ files }) => number(files) },
                { title: 'Size', kind: 'number', cell: (format) => bytes(format.bytes) },
              ]}
            />
          </Section>
          <Section title="Where sources disagree">
            <Table
              label="Disagreements"
              listing={listingOf(profile.conflicts)}
              size={20}
              empty={<p class="quiet">They agree on every file.</p>}
              columns={[
                { title: 'Example', cell: ({ example }) => <bdi>{example}</bdi> },
                {
                  title: 'About',
                  kind: 'short',
                  cell: ({ property }) => (property === 'mime' ? 'Type' : label(property)),
                },
                {
                  title: 'Answers',
                  cell: ({ values }) =>
                    values.map(({ source, value }) => (
                      <div key={source}>
                        <span class="quiet">{source}:</span> {value}
                      </div>
                    )),
                },
                { title: 'Files', kind: 'number', cell: ({ files }) => number(files) },
              ]}
            />
          </Section>
        </>
      );
    }}
  </Await>
);

export function Profile({ collection }: AreaProps) {
  const input = { collection: collection.name, type: 'profile', limit: 1 };
  const latest = useCall('listJobs', input, { pollWhile: ({ entries }) => anyActive(entries) });
  const tools = useCall('listTools', {}).data?.entries.filter(({ name }) => /exiftool|fits/i.test(name)) ?? [];
  return (
    <>
      <Section
        title="Content profile"
        lead="Which formats the collection holds, in which versions and sizes, and where tools disagree."
        actions={
          <Ask
            button="Make a profile"
            kind="primary"
            title="Make a content profile"
            submit="Make it"
            run={(form) =>
              change('startProfile', {
                collection: collection.name,
                q: form.optional('q'),
                tool: form.optional('tool'),
                saveFields: form.checked('saveFields'),
              })
            }
          >
            <Field name="q" label="Of the items that match" hint="Leave empty for all." />
            <Select
              name="tool"
              label="Also ask"
              options={{ '': 'No other tool', ...Object.fromEntries(tools.map(({ name }) => [name, name])) }}
            />
            {curates(collection) && <Check name="saveFields" label="Keep format and validity as facets" />}
          </Ask>
        }
      />
      <Await answer={latest}>
        {({ entries: [job] }) =>
          job ? (
            <>
              <div class="job-state">
                <a href={jobAddress(job.id)}>Profile of {moment(job.submitted)}</a>
                <JobState job={job} />
              </div>
              <JobTrouble job={job} />
              {hasResult(job) && <ProfileResult job={job.id} />}
            </>
          ) : (
            <Empty title="No profile yet">Start with “Make a profile”.</Empty>
          )
        }
      </Await>
    </>
  );
}
