import { QueryClientProvider } from '@tanstack/preact-query';
import { render } from 'preact';
import { LocationProvider } from 'preact-iso/router';
import { cache } from './api/queries.js';
import { onSessionChange, sessionKnown } from './api/session.js';
import { App } from './app.js';

// A setup link and the answer of a sign-in provider both arrive at the root.
if (location.pathname === '/' && (location.hash.startsWith('#setup=') || /[?&]state=/.test(location.search)))
  history.replaceState(null, '', `/sign-in${location.search}${location.hash}`);
addEventListener('hashchange', () => location.hash.startsWith('#setup=') && location.reload());

// A file dropped beside its target would take the app's place.
for (const type of ['dragover', 'drop'] as const)
  addEventListener(type, (event) => event.dataTransfer?.types.includes('Files') && event.preventDefault());

let sessions = 0;

function show(): void {
  render(
    <QueryClientProvider client={cache}>
      <LocationProvider scope={/^\/(?!api\/)/}>
        <App key={sessions} />
      </LocationProvider>
    </QueryClientProvider>,
    document.body,
  );
}

await sessionKnown;
// Nothing that one user has seen is left for the next.
onSessionChange(() => {
  cache.clear();
  sessions++;
  show();
});
show();
