import { useAddress } from '../addresses.js';
import { call } from '../api/client.js';
import { change } from '../api/queries.js';
import { day } from '../format.js';
import { Ask, Check, Field, Form, TextArea } from '../ui/forms.js';
import { Section } from '../ui/layout.js';
import { notify } from '../ui/notices.js';
import type { AreaProps } from './collection.js';

export function CollectionSettings({ collection }: AreaProps) {
  const { name, title, description, fullText, isSubCollection } = collection;
  const { go } = useAddress();
  const isPublic = collection.public;
  return (
    <>
      <Section title="Description">
        <Form
          submit="Save"
          run={async (form) => {
            await change('updateCollection', {
              collection: name,
              title: form.text('title'),
              description: form.text('description'),
              fullText: isSubCollection ? undefined : form.checked('fullText'),
            });
            notify('The collection is saved.');
          }}
        >
          <Field name="title" label="Title" defaultValue={title} maxLength={300} />
          <TextArea name="description" label="Description" defaultValue={description} />
          {!isSubCollection && (
            <Check
              name="fullText"
              label="Index the full text of what is added"
              hint="Otherwise only titles, addresses and metadata can be searched."
              defaultChecked={fullText}
            />
          )}
        </Form>
      </Section>
      <Section
        title="Visibility"
        lead={isPublic ? 'Anyone can read this collection.' : 'Only those with a role can read this collection.'}
      >
        <Ask
          button={isPublic ? 'Make private' : 'Publish'}
          title={isPublic ? 'Make this collection private?' : 'Publish this collection?'}
          run={() => change('updateCollection', { collection: name, public: !isPublic })}
        >
          {!isPublic && (
            <p>Anyone who reaches this server can search, replay and download all that is not restricted.</p>
          )}
        </Ask>
      </Section>
      <Section title="Ownership" lead={`The owner is ${collection.owner}.`}>
        <div class="actions">
          <Ask
            button="Hand over"
            title="Hand the collection to another owner"
            run={(form) => change('updateCollection', { collection: name, owner: form.text('owner') })}
          >
            <Field name="owner" label="User name" required hint="You keep only a role that they give you." />
          </Ask>
          <Ask
            button="Remove the collection"
            title={`Remove ${title || name}?`}
            isDestructive
            run={async () => {
              const { purgeAfter } = await call('removeCollection', { collection: name });
              notify(`It is removed, and can be restored until ${day(purgeAfter)}.`);
              go('/');
            }}
          >
            <p>It is hidden at once. After the grace period it is cleared for good; until then it can be restored.</p>
          </Ask>
        </div>
      </Section>
    </>
  );
}
