import { useEffect, useState } from 'preact/hooks';
import { useAddress } from '../addresses.js';
import { call, type ResultOf } from '../api/client.js';
import { useCall } from '../api/queries.js';
import { type Session, setSession } from '../api/session.js';
import { Action, Check, Field, Form } from '../ui/forms.js';
import { Copyable, Heading } from '../ui/layout.js';
import { Await, Failure, Loading } from '../ui/states.js';

type Provider = ResultOf<'health'>['oidc'];

const Remember = () => (
  <Check name="remember" label="Stay signed in on this computer" hint="Leave this off if others use it too." />
);

/** Signs in and goes on to `next`, if that is an address of this app. */
function useEnter() {
  const { go } = useAddress();
  return (session: Session, next: string | null, remember = false) => {
    const { origin, pathname, search } = URL.canParse(next ?? '/', location.origin)
      ? new URL(next ?? '/', location.origin)
      : location;
    const isOwn = origin === location.origin && !/^\/(?:\/|sign-in)/.test(pathname);
    go(isOwn ? pathname + search : '/', true);
    setSession(session, { remember });
  };
}

function Setup({ code }: { code: string }) {
  const [token, setToken] = useState<string>();
  const enter = useEnter();
  return token ? (
    <Form key="keep" submit="Open the archive" run={(form) => enter({ token }, '/', form.checked('remember'))}>
      <p>This is your API token. It is how you sign in, and it is shown only now. Keep it in a password manager.</p>
      <Copyable text={token} what="token" />
      <Remember />
    </Form>
  ) : (
    <Form
      submit="Become the administrator"
      run={async (form) => setToken((await call('setup', { code, user: form.text('user') })).token)}
    >
      <p>This link works once, and makes you the first administrator.</p>
      <Field name="user" label="User name" defaultValue="admin" required hint="A short name or an e-mail address." />
    </Form>
  );
}

function Credentials({ provider }: { provider: Provider }) {
  const { query, go } = useAddress();
  const enter = useEnter();
  const [error, setError] = useState<Error>();
  const isReturning = provider && query.has('state');
  useEffect(() => {
    if (!isReturning) return;
    import('../api/oidc.js')
      .then(async ({ finishSignIn }) => {
        const { session, next } = await finishSignIn(provider, query);
        await call('whoAmI', {}, session);
        enter(session, next);
      })
      .catch((failure) => {
        setError(failure);
        go('/sign-in', true);
      });
  }, []);
  if (isReturning) return <Loading />;
  return (
    <>
      {error && <Failure error={new Error(error.message)} />}
      {provider && (
        <p class="provider">
          <Action
            kind="primary"
            run={async () => (await import('../api/oidc.js')).beginSignIn(provider, query.get('next') ?? '/')}
          >
            Sign in through your institution
          </Action>
        </p>
      )}
      <Form
        submit="Sign in"
        kind={provider ? 'secondary' : 'primary'}
        run={async (form) => {
          const token = form.text('token');
          if (!/^[!-~]+$/.test(token)) throw new Error('This is not a token. Paste the token alone.');
          await call('whoAmI', {}, { token });
          enter({ token }, query.get('next'), form.checked('remember'));
        }}
      >
        <Field
          name="token"
          label="API token"
          type="password"
          autocomplete="current-password"
          required
          hint="An administrator can make one for you."
        />
        <Remember />
      </Form>
    </>
  );
}

export function SignIn() {
  const health = useCall('health', {});
  const code = /^#setup=(.+)/.exec(location.hash)?.[1];
  return (
    <div class="narrow">
      <Heading title={code ? 'Welcome to Fonds' : 'Sign in'} />
      <div class="card">
        {code ? <Setup code={code} /> : <Await answer={health}>{({ oidc }) => <Credentials provider={oidc} />}</Await>}
      </div>
    </div>
  );
}
