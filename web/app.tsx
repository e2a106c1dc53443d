import { useErrorBoundary } from 'preact/hooks';
import { Route, Router, useLocation } from 'preact-iso/router';
import { isSignedIn, useCall, useMe } from './api/queries.js';
import { Heading, Tabs } from './ui/layout.js';
import { Notices } from './ui/notices.js';
import { Empty, Failure, SignInLink } from './ui/states.js';
import { Account } from './views/account.js';
import { Administration } from './views/administration.js';
import { CollectionFrame } from './views/collection.js';
import { Collections } from './views/collections.js';
import { JobPage, JobsPage } from './views/jobs.js';
import { SearchEverything } from './views/search/search.js';
import { SignIn } from './views/sign-in.js';

const NotFound = () => (
  <>
    <Heading title="Page not found" />
    <Empty title="There is nothing at this address">
      Check it, or <a href="/">go to the collections</a>.
    </Empty>
  </>
);

function Masthead() {
  const me = useMe();
  const [, area = ''] = useLocation().path.split('/');
  const areas = { '': 'Collections', search: 'Search', jobs: me && 'Jobs', admin: me?.admin && 'Admin' };
  const tabs = Object.entries(areas).flatMap(([name, text]) =>
    text ? { href: `/${name}`, text, isCurrent: name === (area === 'collections' ? '' : area) } : [],
  );
  return (
    <header class="masthead">
      <a class="skip" href="#main">
        Skip to the content
      </a>
      <a class="brand" href="/">
        Fonds
      </a>
      <Tabs label="Main" tabs={tabs} />
      <span class="who">
        {isSignedIn() ? <a href="/account">{me?.name ?? me?.id ?? 'Account'}</a> : <SignInLink />}
      </span>
    </header>
  );
}

/** After a link is followed, the keyboard goes on from the new page, unless the link is still there. */
function focusContent(): void {
  if (document.activeElement === document.body) document.getElementById('main')?.focus({ preventScroll: true });
}

export function App() {
  const health = useCall('health', {}).data;
  const [error] = useErrorBoundary();
  return (
    <>
      <Masthead />
      <main id="main" tabIndex={-1}>
        {health?.status === 'degraded' && (
          <p class="callout warn">Part of the archive is not answering, so search may fail. Tell an administrator.</p>
        )}
        {error ? (
          <Failure error={new Error('This page could not be shown.')} retry={() => location.reload()} />
        ) : (
          <Router onRouteChange={focusContent}>
            <Route path="/" component={Collections} />
            <Route path="/search" component={SearchEverything} />
            <Route path="/collections/:name/:area?/:subject?" component={CollectionFrame} />
            <Route path="/jobs" component={JobsPage} />
            <Route path="/jobs/:job" component={JobPage} />
            <Route path="/admin/:area?" component={Administration} />
            <Route path="/account" component={Account} />
            <Route path="/sign-in" component={SignIn} />
            <Route default component={NotFound} />
          </Router>
        )}
      </main>
      <footer class="colophon">
        <span>Fonds {health?.version}</span>
        <a href="/api/v1/openapi.json">API</a>
        <span>Times are in UTC</span>
      </footer>
      <Notices />
    </>
  );
}
