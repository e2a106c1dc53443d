import { useState } from 'preact/hooks';
import { useAddress } from '../addresses.js';
import { change, useCall, useListing } from '../api/queries.js';
import { setSession } from '../api/session.js';
import { day } from '../format.js';
import { Action, Ask, Field } from '../ui/forms.js';
import { Copyable, Heading, Section } from '../ui/layout.js';
import { Table } from '../ui/lists.js';
import { Await, Empty } from '../ui/states.js';

/** The API tokens of the caller or, for an administrator, of `user`. */
export function Tokens({ user }: { user?: string }) {
  const tokens = useListing('listTokens', { user });
  const [made, setMade] = useState<string>();
  return (
    <Section
      title={user ? `Tokens of ${user}` : 'API tokens'}
      lead="A token signs in to this app, the command line and the API."
      actions={
        <Ask
          button="New token"
          title="Make a token"
          submit="Make the token"
          run={async (form) =>
            setMade((await change('createToken', { user, name: form.text('name'), days: form.number('days') })).token)
          }
        >
          <Field name="name" label="What is it for?" required maxLength={200} />
          <Field name="days" label="Days it lasts" type="number" min={1} hint="Leave empty for no end." />
        </Ask>
      }
    >
      {made && (
        <div class="callout" role="status">
          <p>Copy the new token now. It will not be shown again.</p>
          <Copyable text={made} what="token" />
        </div>
      )}
      <Table
        label="Tokens"
        listing={tokens}
        keyOf={({ id }) => id}
        empty={<Empty title="No tokens">Make one with “New token”.</Empty>}
        columns={[
          { title: 'Name', cell: ({ name }) => name },
          { title: 'Made', cell: ({ created }) => day(created) },
          { title: 'Ends', cell: ({ expires }) => (expires ? day(expires) : 'When revoked') },
          {
            title: 'Actions',
            kind: 'actions',
            cell: ({ id, name }) => (
              <Ask
                button="Revoke"
                label={`Revoke ${name}`}
                title={`Revoke “${name}”?`}
                isDestructive
                run={() => change('revokeToken', { token: id })}
              >
                <p>Whatever uses this token is signed out at once, this browser included.</p>
              </Ask>
            ),
          },
        ]}
      />
    </Section>
  );
}

export function Account() {
  const me = useCall('whoAmI', {});
  const { go } = useAddress();
  function signOut() {
    go('/');
    setSession(undefined);
  }
  return (
    <>
      <Heading title="Your account" lead={me.data && `${me.data.id}${me.data.admin ? ', administrator' : ''}`}>
        {me.data && <Action run={signOut}>Sign out</Action>}
      </Heading>
      <Await answer={me}>{() => <Tokens />}</Await>
    </>
  );
}
