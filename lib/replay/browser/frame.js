// Keeps the banner and the address bar in step with the page in the frame.

const frame = /** @type {HTMLIFrameElement} */ (document.querySelector('iframe'));
const root = document.querySelector('header')?.dataset.root ?? '';
const element = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** Well within the life of a private collection's cookie, which each of these requests renews. */
const RENEWAL = 4 * 60_000;
let shown = '';

/** The timestamp and URL of the page in the frame, unless that is not from the archive. */
function framedAddress() {
  const href = frame.contentDocument && frame.contentWindow?.location.href;
  const start = location.origin + root;
  return href?.startsWith(start) ? /^(\d+)[a-z]+_\/([^#]+)(.*)$/.exec(href.slice(start.length)) : null;
}

async function describe(/** @type {string} */ timestamp, /** @type {string} */ url) {
  const response = await fetch(`${root}banner/${timestamp}/${url}`);
  const capture = response.ok ? await response.json() : {};
  if (shown !== `${timestamp}/${url}`) return;
  element('url').textContent = url;
  element('all').setAttribute('href', `${root}*/${url}`);
  element('date').textContent = capture.label ?? 'No capture';
  element('date').setAttribute('datetime', capture.date ?? '');
  for (const step of ['first', 'previous', 'next', 'last']) {
    element(step).setAttribute('aria-disabled', String(!capture[step]));
    if (capture[step]) element(step).setAttribute('href', `${root}${capture[step]}/${url}`);
    else element(step).removeAttribute('href');
  }
}

function update(isForced = false) {
  const [, timestamp, url, fragment] = framedAddress() ?? [];
  if (!timestamp || !url) return;
  history.replaceState(null, '', `${root}${timestamp}/${url}${fragment}`);
  document.title = frame.contentDocument?.title || url;
  if (shown === `${timestamp}/${url}` && !isForced) return;
  shown = `${timestamp}/${url}`;
  describe(timestamp, url);
}

if (location.hash) frame.contentWindow?.location.replace(frame.src + location.hash);
frame.addEventListener('load', () => update());
// Wombat tells of each change of address or title.
addEventListener('message', ({ origin }) => origin === location.origin && update());
addEventListener('hashchange', () => {
  const href = frame.contentWindow?.location.href ?? '';
  frame.contentWindow?.location.replace(href.replace(/#.*|$/, location.hash));
});
setInterval(() => update(true), RENEWAL);

// The policy keeps the frame in the archive. This does so for a page that reaches past it, where browsers allow.
/** @type {any} */ (window).navigation?.addEventListener('navigate', (/** @type {any} */ event) => {
  const { url } = event.destination;
  if (!event.cancelable || event.navigationType === 'traverse' || url.startsWith(`${location.origin}/`)) return;
  event.preventDefault();
  if (/^https?:/.test(url)) frame.src = `${root}${shown.split('/')[0]}mp_/${url}`;
});
