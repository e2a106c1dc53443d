// Runs first in every replayed page, after wombat has loaded.

/** @type {any} */
const page = window;
const script = /** @type {HTMLScriptElement} */ (document.currentScript);
const { root, url, asked, timestamp, seconds, cookies } = JSON.parse(script.dataset.replay ?? '');
const prefix = location.origin + root;
const assets = script.src.slice(0, script.src.lastIndexOf('/') + 1);
script.remove();

// A page that was opened by itself, as in a new tab, gets its banner. The answer to a form cannot be asked for again.
if (window === top && 'framed' in script.dataset) location.replace(location.href.replace(/(\/\d+)[a-z]+_\//, '$1/'));

// No policy confines these.
for (const name of ['RTCPeerConnection', 'webkitRTCPeerConnection']) delete page[name];

// What `gatewaySafe` does on the server, for the URLs that scripts make.
const wombat = page._WBWombat.prototype;
const { getFinalUrl, extractOriginalURL } = wombat;
wombat.getFinalUrl = function (
  /** @type {unknown} */ isRelative,
  /** @type {unknown} */ modifier,
  /** @type {string} */ target,
) {
  const safe = target.replace(/^[^#]*/, (part) =>
    part.replace(/[;{|}]/g, (sign) => encodeURIComponent(sign).toLowerCase()),
  );
  return getFinalUrl.call(this, isRelative, modifier, safe);
};
wombat.extractOriginalURL = function (/** @type {unknown} */ rewritten) {
  const original = extractOriginalURL.call(this, rewritten);
  return original === String(rewritten) ? original : original.replace(/%(?:3b|7b|7c|7d)/g, decodeURIComponent);
};

const { protocol, host } = new URL(url);
page.wbinfo = {
  url,
  timestamp,
  prefix,
  request_ts: asked,
  mod: 'mp_',
  is_framed: window !== top,
  is_live: false,
  static_prefix: assets,
  presetCookie: cookies,
  pixel_ratio: devicePixelRatio,
  wombat_ts: asked,
  wombat_sec: seconds,
  wombat_scheme: protocol.slice(0, -1),
  wombat_host: host,
  wombat_opts: {},
};
page._WBWombatInit(page.wbinfo);

// Wombat loses the messages of a listener that was added by a bare `addEventListener(...)`.
const listen = EventTarget.prototype.addEventListener;
EventTarget.prototype.addEventListener = function addEventListener(type, listener, options) {
  listen.call(this ?? window, type, listener, options);
};
