/** What the app keeps of a sign-in. It is never a cookie: ports on one host share those with archived pages. */
export interface Session {
  token: string;
  /** For a token of an OpenID Connect provider: when it runs out, in milliseconds, and what renews it. */
  expires?: number;
  refreshToken?: string;
}

const KEY = 'fonds.session';
const listeners = new Set<() => void>();
/** A session lasts while any tab is open: tabs tell each other of it, and of its end. */
const tabs = new BroadcastChannel(KEY);

let current: Session | undefined =
  JSON.parse(sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) ?? 'null') ?? undefined;

export const session = (): Session | undefined => current;

/** Calls back when the user changes. */
export const onSessionChange = (listener: () => void): void => void listeners.add(listener);

function adopt(next: Session | undefined, isRenewal = false): void {
  const changed = next?.token !== current?.token && !isRenewal;
  current = next;
  if (next) sessionStorage.setItem(KEY, JSON.stringify(next));
  else sessionStorage.removeItem(KEY);
  if (changed) for (const listener of listeners) listener();
}

/** With `remember`, it outlasts the browser. */
export function setSession(next: Session | undefined, { remember = false, isRenewal = false } = {}): void {
  if (remember) localStorage.setItem(KEY, JSON.stringify(next));
  else localStorage.removeItem(KEY);
  adopt(next, isRenewal);
  tabs.postMessage({ next, isRenewal });
}

/** Settles once another tab has told this one of its session, or has had the time to. */
export const sessionKnown = new Promise<void>((resolve) => {
  tabs.onmessage = ({ data }) => {
    if (data !== 'ask') {
      adopt(data.next, data.isRenewal && current !== undefined);
      resolve();
    } else if (current) tabs.postMessage({ next: current });
  };
  if (current) return resolve();
  tabs.postMessage('ask');
  setTimeout(resolve, 50);
});
