import { crc32, deflateSync } from 'node:zlib';
import { record, response, warcGz } from './warc.js';

/** A grey PNG, one pixel high, which a test can tell from others by its width. */
export function png(width: number) {
  const chunk = (type: string, data: Buffer) => {
    const bytes = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
    bytes.writeUInt32BE(data.length);
    bytes.writeUInt32BE(crc32(bytes.subarray(4, -4)), bytes.length - 4);
    return bytes;
  };
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    chunk('IHDR', Buffer.from([0, 0, 0, width, 0, 0, 0, 1, 8, 0, 0, 0, 0])),
    chunk('IDAT', deflateSync(Buffer.alloc(width + 1, 128).fill(0, 0, 1))),
    chunk('IEND', Buffer.alloc(0)),
  ]);
}

export const APP = 'https://app.example';
const CDN = 'https://cdn.example';

const PAGE = (edition: string) => `<!doctype html><html><head><meta charset="utf-8"><title>App ${edition}</title>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'">
<link rel="stylesheet" href="//cdn.example/style.css" integrity="sha256-AAAA">
<script type="importmap">{"imports": {"mapped": "${CDN}/mapped.js"}}</script>
<script>const results = {};
function note(name, value) { results[name] = value; document.getElementById('notes').textContent = JSON.stringify(results, null, 1); }</script>
</head><body><h1>App ${edition}</h1><pre id="notes"></pre>
<img id="set" srcset="${CDN}/3.png 1x, /5.png 2x" height="20"><picture><source srcset="/5.png"><img id="picture" height="20"></picture>
<div id="slot"></div>
<iframe srcdoc="<img src='${CDN}/3.png'><script>parent.note('srcdoc', 'ran')</script>"></iframe>
<p><a id="link" href="/next">Next</a> <a id="top" target="_top" href="${APP}/next">Whole window</a>
<button id="push" onclick="history.pushState(null, '', '/view/2?a=1;b'); note('pushed', location.href)">Push</button>
<button id="go" onclick="window.location = '${APP}/next'; return false">Go</button>
<form method="post" action="/vote"><button id="vote" name="choice" value="yes">Vote</button></form>
<script src="app.js"></script><iframe src="${CDN}/inner.html"></iframe>
<script type="module" src="/main.js"></script>
<script type="module">import { word } from './lib/word.js'; note('inline module', word);</script>`;

const SCRIPTS = {
  [`${APP}/app.js`]: `note('location', location.href); note('domain', document.domain); note('year', new Date().getFullYear());
note('top', window === top);
fetch('/api/data?_=' + Date.now()).then((r) => r.json()).then((data) => note('fetch', data.value));
fetch('${CDN}/odd?a=1|2').then((r) => r.text()).then((text) => note('odd query', text));
fetch('/api/search', { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{"q":"x"}' })
  .then((r) => r.text()).then((text) => note('post', text));
var xhr = new XMLHttpRequest(); xhr.open('GET', '${APP}/fragment');
xhr.onload = () => { document.getElementById('slot').innerHTML = xhr.responseText; note('xhr', xhr.responseText); }; xhr.send();
var image = new Image(); image.onload = () => note('image', image.naturalWidth); image.src = '${CDN}/3.png';
document.write('<script src="${CDN}/written.js"></scr' + 'ipt>');
addEventListener('message', (event) => event.data === 'hello' && note('message', event.origin));
new Worker('/worker.js').onmessage = (event) => note('worker', event.data);
new Worker('/module-worker.js', { type: 'module' }).onmessage = (event) => note('module worker', event.data);`,
  [`${CDN}/written.js`]: "note('written', 'ran')",
  [`${APP}/main.js`]: `import { word } from "./lib/word.js";import{mapped}from"mapped";
note('module', word + ' ' + location.host); note('import map', mapped);
import('${CDN}/late.js').then((late) => note('dynamic import', late.default));`,
  [`${APP}/lib/word.js`]: "export const word = 'imported';",
  [`${CDN}/mapped.js`]: "export const mapped = 'mapped';",
  [`${CDN}/late.js`]: "export default 'late';",
  [`${APP}/worker.js`]: `importScripts('${CDN}/helper.js');
fetch('${APP}/api/data').then((r) => r.json()).then((data) => postMessage(helper + ' ' + data.value));`,
  [`${CDN}/helper.js`]: "var helper = 'helped';",
  [`${APP}/module-worker.js`]: `import { word } from '/lib/word.js';
fetch('/api/data').then((r) => r.json()).then((data) => postMessage(word + ' ' + data.value));`,
};

function posted(url: string, type: string, sent: string, answer: string) {
  const id = `<urn:uuid:${crypto.randomUUID()}>`;
  const request = `POST / HTTP/1.1\r\nContent-Type: ${type}\r\n\r\n${sent}`;
  return [
    response(url, answer, { fields: { 'WARC-Record-ID': id } }),
    record('request', { 'WARC-Target-URI': url, 'WARC-Concurrent-To': id }, request),
  ];
}

/** A site that loads in every way that scripts can, captured in 2020 and 2024. */
export const scriptedSite = () =>
  warcGz(
    ...['2020', '2024'].flatMap((year) => {
      const date = `${year}-01-02T00:00:00Z`;
      return [
        response(`${APP}/`, PAGE(year), { date }),
        response(`${APP}/next`, `<title>Next ${year}</title><h1>Next ${year}</h1>`, { date }),
        response(`${APP}/api/data?_=1577836800000`, `{"value": "data of ${year}"}`, { date, type: 'application/json' }),
      ];
    }),
    ...Object.entries(SCRIPTS).map(([url, text]) => response(url, text, { type: 'text/javascript' })),
    response(`${CDN}/style.css`, '@import "more.css"; h1 { background: url(/3.png) }', { type: 'text/css' }),
    response(`${CDN}/more.css`, 'h1 { color: rgb(0, 0, 128) }', { type: 'text/css' }),
    response(`${CDN}/3.png`, png(3), { type: 'image/png' }),
    response(`${APP}/5.png`, png(5), { type: 'image/png' }),
    response(`${CDN}/odd?a=1|2`, 'found', { type: 'text/plain' }),
    response(`${CDN}/inner.html`, `Inner<script>parent.postMessage('hello', '${APP}')</script>`),
    response(`${APP}/fragment`, '<img id="late" src="/5.png" height="20">'),
    ...posted(`${APP}/api/search`, 'application/json', '{"q":"x"}', 'results'),
    ...posted(`${APP}/vote`, 'application/x-www-form-urlencoded', 'choice=yes', '<h1>Thanks</h1>'),
  );
