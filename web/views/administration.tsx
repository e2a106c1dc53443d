import type { FunctionComponent } from 'preact';
import { QUEUES, type Queue } from '../../lib/ports/runner.js';
import { address, jobAddress, useAddress } from '../addresses.js';
import type { EntryOf } from '../api/client.js';
import { change, listingOf, useCall, useListing } from '../api/queries.js';
import { day } from '../format.js';
import { Ask, Check, Field, Form, TextArea } from '../ui/forms.js';
import { Badge, Heading, Section, Tabs } from '../ui/layout.js';
import { Table } from '../ui/lists.js';
import { notify } from '../ui/notices.js';
import { Await, Empty } from '../ui/states.js';
import { AuditLog, Restrictions } from './access.js';
import { Tokens } from './account.js';
import { JobTable, QUEUE_NAMES } from './jobs.js';
import { Toolspecs } from './tools/toolspecs.js';

function UserForm({ user }: { user?: EntryOf<'listUsers'> }) {
  return (
    <Ask
      button={user ? 'Edit' : 'New user'}
      label={user && `Edit ${user.id}`}
      kind={user ? undefined : 'primary'}
      title={user ? `Edit ${user.id}` : 'Add a user'}
      submit="Save"
      run={(form) =>
        change('saveUser', {
          user: user?.id ?? form.text('user'),
          // Adding a name that is taken must not undo what that user has.
          name: user ? form.text('name') : form.optional('name'),
          admin: form.checked('admin') || (user && false),
          disabled: user && form.checked('disabled'),
        })
      }
    >
      {!user && (
        <Field
          name="user"
          label="User name"
          required
          hint="For someone who signs in through the institution, their e-mail address."
        />
      )}
      <Field name="name" label="Full name" defaultValue={user?.name} />
      <Check name="admin" label="Administrator" defaultChecked={user?.admin} />
      {user && <Check name="disabled" label="Disabled" hint="They cannot sign in." defaultChecked={user.disabled} />}
    </Ask>
  );
}

function Users() {
  const users = useListing('listUsers', { limit: 1000 });
  const holder = useAddress().query.get('tokens');
  if (holder) return <Tokens key={holder} user={holder} />;
  return (
    <Section title="Users" lead="Add a user, then make them a token to sign in with." actions={<UserForm />}>
      <Table
        label="Users"
        listing={users}
        keyOf={({ id }) => id}
        textOf={({ id, name }) => `${id} ${name ?? ''}`}
        empty={<Empty title="No users">Add one with “New user”.</Empty>}
        columns={[
          { title: 'User', cell: ({ id }) => <strong>{id}</strong> },
          { title: 'Name', cell: ({ name }) => name },
          {
            title: 'Standing',
            cell: ({ admin, disabled }) =>
              disabled ? (
                <Badge tone="warn">Disabled</Badge>
              ) : admin ? (
                <Badge tone="good">Administrator</Badge>
              ) : (
                'User'
              ),
          },
          { title: 'Added', kind: 'short', cell: ({ created }) => day(created) },
          {
            title: 'Actions',
            kind: 'actions',
            cell: (user) => (
              <div class="actions">
                <a class="button" href={address(['admin'], { tokens: user.id })} aria-label={`Tokens of ${user.id}`}>
                  Tokens
                </a>
                <UserForm user={user} />
              </div>
            ),
          },
        ]}
      />
    </Section>
  );
}

function Queues() {
  const running = useCall('listJobs', { state: 'running', limit: 200 }, { pollWhile: () => true });
  const queued = useCall('listJobs', { state: 'queued', limit: 200 }, { pollWhile: () => true });
  const jobsIn = (queue: Queue) =>
    [...(running.data?.entries ?? []), ...(queued.data?.entries ?? [])]
      .filter((job) => job.queue === queue)
      .sort((a, b) => (a.position ?? 0) - (b.position ?? 0));
  return (
    <Await answer={running.data ? queued : running}>
      {({ next }) => (
        <>
          {next && <p class="callout">Only the 200 newest waiting jobs are shown here. “Jobs” lists them all.</p>}
          {QUEUES.map((queue) => (
            <Section key={queue} title={QUEUE_NAMES[queue]}>
              <JobTable
                label={QUEUE_NAMES[queue]}
                listing={listingOf(jobsIn(queue))}
                showsCollection
                empty={<p class="quiet">Idle. The next job in this queue starts at once.</p>}
              />
            </Section>
          ))}
        </>
      )}
    </Await>
  );
}

function Settings() {
  const settings = useCall('getSettings', {});
  const { go } = useAddress();
  return (
    <>
      <Section title="Settings">
        <Await answer={settings}>
          {({ corsOrigins, webhookHosts, graceDays, requestsPerMinute }) => (
            <Form
              submit="Save settings"
              run={async (form) => {
                await change('changeSettings', {
                  graceDays: form.number('graceDays'),
                  requestsPerMinute: form.number('requestsPerMinute'),
                  corsOrigins: form.lines('corsOrigins'),
                  webhookHosts: form.lines('webhookHosts'),
                });
                notify('The settings are saved.');
              }}
            >
              <Field
                name="graceDays"
                label="Days for which a removal can be undone"
                type="number"
                step="any"
                required
                defaultValue={graceDays}
              />
              <Field
                name="requestsPerMinute"
                label="Requests a minute for each user"
                type="number"
                required
                defaultValue={requestsPerMinute}
              />
              <TextArea
                name="corsOrigins"
                label="Catalogues whose pages may call the API"
                hint="One a line, such as https://catalogue.example.org"
                defaultValue={corsOrigins.join('\n')}
              />
              <TextArea
                name="webhookHosts"
                label="Hosts that may be told when a job ends"
                hint="One a line, such as catalogue.example.org"
                defaultValue={webhookHosts.join('\n')}
              />
            </Form>
          )}
        </Await>
      </Section>
      <Section title="Rebuild" lead="Restores the tables and the search index from what is stored.">
        <Ask
          button="Rebuild"
          title="Rebuild the tables and the index?"
          run={async () => go(jobAddress((await change('rebuild', {})).id))}
        >
          <p>Every container is read again, which takes about as long as taking it in did.</p>
        </Ask>
      </Section>
    </>
  );
}

const AREAS: Record<string, [string, FunctionComponent]> = {
  '': ['Users', Users],
  queues: ['Queues', Queues],
  tools: ['Tools', Toolspecs],
  restrictions: ['Restrictions', () => <Restrictions />],
  log: ['Log', () => <AuditLog />],
  settings: ['Settings', Settings],
};

export function Administration({ area = '' }: { area?: string }) {
  const View = (Object.hasOwn(AREAS, area) && AREAS[area]?.[1]) || Users;
  const tabs = Object.entries(AREAS).map(([name, [text]]) => ({
    href: `/admin/${name}`,
    text,
    isCurrent: name === area,
  }));
  return (
    <>
      <Heading title="Administration" />
      <Await answer={useCall('getSettings', {})}>
        {() => (
          <>
            <Tabs label="Administration" tabs={tabs} />
            <View />
          </>
        )}
      </Await>
    </>
  );
}
