import { inCollection, useAddress } from '../addresses.js';
import { download } from '../api/client.js';
import { change, useCall } from '../api/queries.js';
import { bytes, label, languageName, moment, number, whereabouts } from '../format.js';
import { Action, Ask, Field, TextArea } from '../ui/forms.js';
import { Facts, Section } from '../ui/layout.js';
import { notify } from '../ui/notices.js';
import { Await } from '../ui/states.js';
import { RestrictionTerms, termsOf } from './access.js';
import { type AreaProps, curates, takesFiles } from './collection.js';
import { replayAddress } from './replay.js';
import { fieldName } from './search/question.js';

export function ItemPage({ collection, subject = '' }: AreaProps) {
  const { name } = collection;
  const named = { collection: name, item: subject };
  // Curators review what is closed to readers.
  const input = { ...named, restricted: curates(collection) };
  const answer = useCall('getItem', input);
  const { go } = useAddress();
  return (
    <Await answer={answer}>
      {(item) => (
        <Section
          title={item.title || whereabouts(item)}
          actions={
            <>
              {item.kind !== 'file' && (
                <a class="button primary" href={replayAddress(item)}>
                  Replay
                </a>
              )}
              <Action run={() => download('itemContent', input)}>Download</Action>
              {takesFiles(collection) && (
                <Ask
                  button="Set a field"
                  title="Set a field"
                  submit="Save"
                  run={(form) =>
                    change('setItemFields', { ...input, fields: { [form.text('field')]: form.lines('values') } })
                  }
                >
                  <Field name="field" label="Field" required defaultValue="identifier" />
                  <TextArea name="values" label="Values" hint="One a line. None removes the field." />
                </Ask>
              )}
              {curates(collection) && (
                <Ask
                  button="Restrict"
                  title="Restrict this item"
                  run={async (form) => {
                    await change('addRestriction', { ...named, ...termsOf(form) });
                    notify('The item is restricted.');
                    go(inCollection(name, ['access']));
                  }}
                >
                  <RestrictionTerms />
                </Ask>
              )}
            </>
          }
        >
          {item.truncated && <p class="callout warn">The content is incomplete ({item.truncated}).</p>}
          <div class="card">
            <Facts
              of={{
                Path: item.kind === 'file' && whereabouts(item),
                Address: item.kind !== 'file' && (
                  <a href={inCollection(name, ['captures'], { url: item.url })}>{item.url}</a>
                ),
                Package: item.package && <a href={inCollection(name, ['packages', item.package])}>{item.package}</a>,
                Date: moment(item.date),
                Kind: item.kind === 'revisit' ? 'Revisit: the same content as an earlier capture' : label(item.kind),
                Status: item.status,
                'Redirects to': item.redirect,
                Type: item.mime,
                'Type by content': item.detected,
                Language: item.language && languageName(item.language),
                Size: bytes(item.size),
                Digest: item.digest && <code>{item.digest}</code>,
                'Digest when decoded': item.contentDigest && <code>{item.contentDigest}</code>,
                Container: <code>{item.container}</code>,
                Location: `${number(item.length)} bytes from byte ${number(item.offset)}`,
              }}
            />
          </div>
          {Object.keys(item.fields).length > 0 && (
            <div class="card">
              <h3>Fields</h3>
              <Facts
                of={Object.fromEntries(
                  Object.entries(item.fields).map(([field, values]) => [
                    fieldName(field),
                    <>
                      {values.join('; ')}
                      {item.fieldSources[field] && <small>By {item.fieldSources[field]}</small>}
                    </>,
                  ]),
                )}
              />
            </div>
          )}
        </Section>
      )}
    </Await>
  );
}
