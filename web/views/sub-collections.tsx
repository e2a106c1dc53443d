import { inCollection, jobAddress, useAddress } from '../addresses.js';
import type { EntryOf, InputOf } from '../api/client.js';
import { change, useCall } from '../api/queries.js';
import { Ask, Field, Select, TextArea, type Values } from '../ui/forms.js';
import { Facts } from '../ui/layout.js';
import { Await } from '../ui/states.js';
import { NameField } from './collections.js';
import type { Question } from './search/question.js';

const Naming = () => (
  <>
    <Field name="title" label="Title" maxLength={300} />
    <NameField />
  </>
);

const Nearest = () => (
  <Field
    name="nearest"
    label="Only the capture of each URL nearest"
    hint="A date such as 2012-06. Leave empty for all."
  />
);

function useCreate() {
  const { go } = useAddress();
  return async (form: Values, definition: Omit<InputOf<'createSubCollection'>, 'name'>) => {
    const given = { name: form.text('name'), title: form.optional('title'), nearest: form.optional('nearest') };
    go(inCollection((await change('createSubCollection', { ...given, ...definition })).name));
  };
}

export function SaveSearch({ collection, question }: { collection: string; question: Question }) {
  const create = useCreate();
  return (
    <Ask
      button="Save as a sub-collection"
      title="Save as a sub-collection"
      submit="Save"
      run={(form) => create(form, { from: [collection], ...question })}
    >
      <p>It points to all that this search finds, and copies nothing. It is private until you share it.</p>
      <Naming />
      <Nearest />
    </Ask>
  );
}

/** A part or a union of collections, by rules and not by a search. */
export function NewSubCollection({ sources }: { sources: EntryOf<'listCollections'>[] }) {
  const create = useCreate();
  function run(form: Values) {
    const list = (name: string) => (form.text(name) ? form.words(name) : undefined);
    return create(form, {
      from: form.all('from'),
      urls: form.optional('urls') === undefined ? undefined : form.lines('urls'),
      domains: list('domains'),
      types: list('types'),
      status: list('status'),
      since: form.optional('since'),
      until: form.optional('until'),
    });
  }
  return (
    <Ask button="New sub-collection" title="New sub-collection" submit="Create" run={run}>
      <Naming />
      <label class="field">
        <strong>From</strong>
        <select name="from" multiple required size={4}>
          {sources.map(({ name, title }) => (
            <option key={name} value={name}>
              {title || name}
            </option>
          ))}
        </select>
        <small>Several make a union. The rules below are optional.</small>
      </label>
      <Field name="domains" label="Domains" hint="Such as: example.org, example.net" />
      <TextArea name="urls" label="Or URLs that begin with" rows={2} hint="One a line." />
      <div class="pair">
        <Field name="since" label="Since" placeholder="2004" />
        <Field name="until" label="Until" placeholder="2012-06" />
        <Field name="types" label="Types" placeholder="text/html, image/*" />
        <Field name="status" label="Status" placeholder="200, 3xx" />
      </div>
      <Nearest />
    </Ask>
  );
}

export const Definition = ({ collection }: { collection: string }) => (
  <Await answer={useCall('getSelection', { collection })}>
    {(definition) => (
      <div class="card">
        <Facts
          of={{
            'Selected from': (
              <span class="badges">
                {definition.from.map((name) => (
                  <a key={name} href={inCollection(name)}>
                    {name}
                  </a>
                ))}
              </span>
            ),
            Query: definition.q && <code>{definition.q}</code>,
            Filters: definition.filter?.join(', '),
            Domains: definition.domains?.join(', '),
            'URLs from': [...(definition.urls ?? []), ...(definition.surts ?? [])].join(', '),
            Since: definition.since,
            Until: definition.until,
            Types: definition.types?.join(', '),
            Status: definition.status?.join(', '),
            'Captures nearest': definition.nearest,
          }}
        />
      </div>
    )}
  </Await>
);

export function ExportSearch({ collection, question }: { collection: string; question: Question }) {
  const { go } = useAddress();
  async function run(form: Values) {
    const format = form.text('format') as 'warc' | 'wacz' | 'zip';
    go(jobAddress((await change('exportCollection', { collection, format, ...question })).id));
  }
  return (
    <Ask button="Export" title="Export all that this search finds" run={run}>
      <Select
        name="format"
        label="Format"
        options={{ warc: 'WARC', wacz: 'WACZ, to replay elsewhere', zip: 'ZIP of plain files, with a manifest' }}
      />
    </Ask>
  );
}
