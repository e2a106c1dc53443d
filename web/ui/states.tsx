import type { ComponentChildren, FunctionComponent } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { useLocation } from 'preact-iso/router';
import { address } from '../addresses.js';
import { ApiError } from '../api/client.js';
import { type Answer, isSignedIn } from '../api/queries.js';

export const Loading = () => (
  <div class="loading" role="status" aria-label="Loading">
    <span />
    <span />
    <span />
  </div>
);

/** Says that there is nothing here, and what to do about it. */
export const Empty = ({ title, children }: { title: string; children?: ComponentChildren }) => (
  <div class="empty">
    <p class="empty-title">{title}</p>
    {children && <p>{children}</p>}
  </div>
);

export function SignInLink({ children = 'Sign in' }: { children?: string }) {
  const { url, path } = useLocation();
  return <a href={path === '/sign-in' ? url : address(['sign-in'], { next: url })}>{children}</a>;
}

export function Failure({ error, retry }: { error: Error; retry?: () => unknown }) {
  const status = error instanceof ApiError ? error.status : 500;
  const isClosed = [401, 403, 404].includes(status);
  return (
    <div class="failure" role="alert">
      <p class="empty-title">{error.message}</p>
      {isClosed && (
        <p>
          {isSignedIn() ? (
            'Check the address, or ask the owner for access.'
          ) : (
            <>
              <SignInLink /> if you have been given access.
            </>
          )}{' '}
          You can also <a href="/">go to the collections</a>.
        </p>
      )}
      {(status === 400 || status === 413) && <p>Change what you asked for, then try again.</p>}
      {retry && !isClosed && status !== 400 && status !== 413 && (
        <button type="button" onClick={() => retry()}>
          Try again
        </button>
      )}
    </div>
  );
}

/** Shows an answer once it is there; until then, that it is loading or why it failed. */
export function Await<T>({ answer, children }: { answer: Answer<T>; children: (data: T) => ComponentChildren }) {
  const { data, error, refetch } = answer;
  // What the server now refuses leaves the screen. A lost connection leaves the screen, and its forms, as they are.
  const isRefused = error instanceof ApiError && [401, 403, 404].includes(error.status);
  return (
    <>
      {error && <Failure error={error} retry={refetch} />}
      {data === undefined ? !error && <Loading /> : !isRefused && children(data)}
    </>
  );
}

/** A component whose code is fetched when it is first shown. */
export function lazy<Props extends object>(load: () => Promise<FunctionComponent<Props>>): FunctionComponent<Props> {
  return (props) => {
    const [{ Component, error }, setState] = useState<{ Component?: FunctionComponent<Props>; error?: Error }>({});
    useEffect(() => {
      load().then(
        (loaded) => setState({ Component: loaded }),
        () => setState({ error: new Error('This part of the app could not be loaded.') }),
      );
    }, []);
    if (error) return <Failure error={error} retry={() => location.reload()} />;
    return Component ? <Component {...props} /> : <Loading />;
  };
}
