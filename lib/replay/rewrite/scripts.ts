import { isUtf8 } from 'node:buffer';
import { hash } from 'node:crypto';
import { createContext, Script } from 'node:vm';
import { Rewriter } from '@webrecorder/wabac';
import { LRUCache } from 'lru-cache';
import type { Links } from './links.js';

// All that the server knows of Webrecorder's script rewriter and of wombat, its counterpart in the page, is here.

export type ScriptKind = 'classic' | 'handler' | 'module' | 'worker' | 'module-worker';

const WATCHED_NAMES =
  /\b(?:window|globalThis|self|document|location|top|parent|frames|opener|this|eval|postMessage|import)\b/;

/** Parsing is slow, and a site has the same scripts on every page. */
const rewritten = new LRUCache<string, string>({ maxSize: 8 << 20, sizeCalculation: (text) => text.length + 200 });

/** The rewriter's patterns can backtrack, so a long script is given this many milliseconds. */
const TIME_LIMIT = 5000;
const callWork = new Script('work()');
let workContext: { work?: () => string } | undefined;

function withinTime(work: () => string): string {
  workContext ??= createContext({});
  workContext.work = work;
  return callWork.runInContext(workContext, { timeout: TIME_LIMIT });
}

function runRewriter(text: string, kind: ScriptKind, { prefix, base }: Links, assets: string): string {
  const options = {
    // The rewriter imports wombat's globals into each module from `__wb_module_decl.js` below this prefix.
    prefix: `${prefix}esm_/`,
    baseUrl: base,
    isModule: kind === 'module' || kind === 'module-worker',
    isStrict: /["']use strict["']/.test(text) || undefined,
    isWorker: kind === 'worker' || kind === 'module-worker',
    inline: kind === 'handler' && !text.includes('\n'),
    moduleInsert: kind === 'module-worker' ? `import ${JSON.stringify(`${assets}worker.js`)};` : '',
  };
  const work = () => new Rewriter({ baseUrl: base, prefix: '' }).rewriteJS(text, options as never);
  // It warns of each script that it cannot parse, which would break into the server's log.
  const { warn } = console;
  console.warn = () => {};
  try {
    return text.length > 2000 ? withinTime(work) : work();
  } catch {
    // The script then runs as it is, still confined by the page's policy.
    return text;
  } finally {
    console.warn = warn;
  }
}

/** Makes a script see its original address, and load from the archive. `assets` is the path of Fonds's own scripts. */
export function rewriteScript(text: string, kind: ScriptKind, links: Links, assets: string): string {
  const start = kind === 'worker' ? `importScripts(${JSON.stringify(`${assets}worker.js`)});` : '';
  const isModule = kind === 'module' || kind === 'module-worker';
  if (!isModule && !WATCHED_NAMES.test(text)) return start + text;
  const key = hash('sha256', `${kind} ${isModule ? links.prefix + links.base : links.base.split('/', 3)}\n${text}`);
  let result = rewritten.get(key);
  if (result === undefined) {
    result = runRewriter(text, kind, links, assets);
    rewritten.set(key, result);
  }
  return start + result;
}

/** The same for a script in any ASCII-compatible charset, which it keeps. */
export function rewriteScriptBytes(bytes: Buffer, kind: ScriptKind, links: Links, assets: string): Buffer {
  const form = isUtf8(bytes) ? 'utf8' : 'latin1';
  const text = bytes.toString(form);
  const mark = text.startsWith('\ufeff') ? '\ufeff' : '';
  return Buffer.from(mark + rewriteScript(text.slice(mark.length), kind, links, assets), form);
}

export const MODULE_GLOBALS_URL = 'http://__wb_module_decl.js';

/** A JSONP answer must call the function that this request names, not the one that the crawler's did. */
export function renameCallback(bytes: Buffer, capturedUrl: string, url: string): Buffer {
  const [old, wanted] = [capturedUrl, url].map((each) => /[?&](?:json)?(?:callback|jsonp)=([\w$.]+)/i.exec(each)?.[1]);
  if (!old || !wanted || old === wanted) return bytes;
  const head = bytes.toString('latin1', 0, 300).replaceAll(old, () => wanted);
  return Buffer.concat([Buffer.from(head, 'latin1'), bytes.subarray(300)]);
}

/** Import maps name modules by URL, in their keys as well as their values. */
export function rewriteImportMap(json: string, links: Links): string {
  const specifier = (text: string) => (/^(?:\.{0,2}\/|https?:)/i.test(text) ? links.rewrite(text, 'esm_') : text);
  const visit = (value: unknown): unknown =>
    value && typeof value === 'object'
      ? Object.fromEntries(Object.entries(value).map(([key, member]) => [specifier(key), visit(member)]))
      : typeof value === 'string'
        ? specifier(value)
        : value;
  try {
    const { imports, scopes } = JSON.parse(json);
    return JSON.stringify(visit({ imports, scopes })).replaceAll('<', '\\u003c');
  } catch {
    return json;
  }
}
