import type { EntryOf } from '../api/client.js';
import { change, useListing } from '../api/queries.js';
import { day, label, moment } from '../format.js';
import { Ask, Field, Select, TextArea, type Values } from '../ui/forms.js';
import { Section } from '../ui/layout.js';
import { Table } from '../ui/lists.js';
import { Empty } from '../ui/states.js';
import type { AreaProps } from './collection.js';

function Grants({ collection }: { collection: string }) {
  const grants = useListing('listGrants', { collection, limit: 1000 });
  return (
    <Section
      title="People"
      lead="Readers search, replay and make datasets. Curators also add and restrict."
      actions={
        <Ask
          button="Give access"
          title="Give access"
          run={(form) =>
            change('setGrant', { collection, user: form.text('user'), role: form.text('role') as 'reader' | 'curator' })
          }
        >
          <Field name="user" label="User name" required />
          <Select name="role" label="Role" options={{ reader: 'Reader', curator: 'Curator' }} />
        </Ask>
      }
    >
      <Table
        label="People"
        listing={grants}
        keyOf={({ user }) => user}
        textOf={({ user }) => user}
        empty={<Empty title="Nobody else has a role">Add a colleague or a reader with “Give access”.</Empty>}
        columns={[
          { title: 'User', cell: ({ user }) => <strong>{user}</strong> },
          { title: 'Role', cell: ({ role }) => label(role) },
          {
            title: 'Actions',
            kind: 'actions',
            cell: ({ user }) => (
              <Ask
                button="Revoke"
                label={`Revoke the role of ${user}`}
                title={`Take away the role of ${user}?`}
                isDestructive
                run={() => change('revokeGrant', { collection, user })}
              />
            ),
          },
        ]}
      />
    </Section>
  );
}

export const RestrictionTerms = () => (
  <>
    <TextArea name="reason" label="Reason" required hint="Kept in the log. Readers do not see it." />
    <Field name="until" label="Closed until" type="date" hint="Leave empty to keep it closed until it is lifted." />
  </>
);

export const termsOf = (form: Values) => ({ reason: form.text('reason'), until: form.optional('until') });

function scopeOf({ urlPrefix, item, package: id, digest, from, to }: EntryOf<'listRestrictions'>): string {
  const conditions = { URL: urlPrefix, Item: item, Package: id, Digest: digest, From: from, To: to };
  const given = Object.entries(conditions).flatMap(([name, value]) => (value ? `${name}: ${value}` : []));
  return given.join(', ') || 'Everything';
}

/** Those of a collection, or those that hold everywhere. */
export function Restrictions({ collection }: { collection?: string }) {
  const restrictions = useListing(
    collection ? 'listRestrictions' : 'listGlobalRestrictions',
    collection ? { collection } : {},
  );
  function add(form: Values) {
    if (!collection) return change('addGlobalRestriction', { digest: form.text('digest'), ...termsOf(form) });
    const scope = ['urlPrefix', 'package', 'from', 'to'].map((name) => [name, form.optional(name)]);
    return change('addRestriction', { collection, ...Object.fromEntries(scope), ...termsOf(form) });
  }
  return (
    <Section
      title="Restrictions"
      lead={`What is restricted stays stored, but is closed in search, replay, datasets and exports${collection ? '' : ', in every collection'}.`}
      actions={
        <Ask button="Restrict" title="Add a restriction" run={add}>
          {collection ? (
            <>
              <p>Items that meet all the conditions are closed. With only an end date, the whole collection is.</p>
              <Field name="urlPrefix" label="URL, and all below it" hint="*.example.org takes in subdomains." />
              <Field name="package" label="Package id" />
              <div class="pair">
                <Field name="from" label="Captured from" type="date" />
                <Field name="to" label="Captured to" type="date" />
              </div>
            </>
          ) : (
            <Field name="digest" label="Digest of the content" required hint="As an item’s page shows it." />
          )}
          <RestrictionTerms />
        </Ask>
      }
    >
      <Table
        label="Restrictions"
        listing={restrictions}
        keyOf={({ id }) => id}
        textOf={(each) => `${scopeOf(each)} ${each.reason}`}
        empty={<Empty title="Nothing is restricted">Use “Restrict” for a takedown or an embargo.</Empty>}
        columns={[
          { title: 'Closes', cell: scopeOf },
          { title: 'Reason', cell: ({ reason }) => reason },
          { title: 'Until', kind: 'short', cell: ({ until }) => (until ? day(until) : 'No end date') },
          { title: 'Added', cell: ({ author, created }) => `${day(created)} by ${author}` },
          {
            title: 'Actions',
            kind: 'actions',
            cell: (each) => (
              <Ask
                button="Lift"
                label={`Lift restriction ${each.id}`}
                title="Lift this restriction?"
                isDestructive
                run={() =>
                  collection
                    ? change('liftRestriction', { collection, id: each.id })
                    : change('liftGlobalRestriction', { id: each.id })
                }
              >
                <p>{scopeOf(each)}</p>
                <p>It is open to readers again at once.</p>
              </Ask>
            ),
          },
        ]}
      />
    </Section>
  );
}

export function AuditLog({ collection }: { collection?: string }) {
  const log = useListing(collection ? 'collectionAudit' : 'audit', collection ? { collection } : {});
  const details = (detail = {}) =>
    Object.entries(detail)
      .map(([name, value]) => `${name}: ${typeof value === 'string' ? value : JSON.stringify(value)}`)
      .join(', ');
  return (
    <Section title="Log" lead="Every change to access, and every removal.">
      <Table
        label="Log"
        listing={log}
        size={20}
        empty={<Empty title="Nothing has been logged">Changes appear here as they are made.</Empty>}
        columns={[
          { title: 'What', kind: 'short', cell: ({ action }) => label(action.replace('.', ': ')) },
          !collection && { title: 'Collection', kind: 'short', cell: (entry) => entry.collection },
          { title: 'Who', kind: 'short', cell: ({ actor }) => actor },
          { title: 'When', kind: 'short', cell: ({ time }) => moment(time) },
          { title: 'Details', cell: ({ detail }) => details(detail) },
        ]}
      />
    </Section>
  );
}

export const Access = ({ collection: { name, role } }: AreaProps) => (
  <>
    {role === 'owner' && <Grants collection={name} />}
    <Restrictions collection={name} />
    {role === 'owner' && <AuditLog collection={name} />}
  </>
);
