import { LRUCache } from 'lru-cache';
import type { Field } from '../formats/fields.js';
import { Token, Tokeniser } from '../formats/html/tokeniser.js';
import { mediaTypeOf } from '../formats/http.js';
import { requestBodyQuery } from '../formats/post-query.js';
import { domainOf } from '../formats/url.js';

// What must not reach the archive: cookies, authorisation, and whatever its owner types as a password.

/** A credential can be in a header of any name, so of a request only those known to be harmless are kept. */
const KEPT_REQUEST_HEADERS =
  /^(?:host|user-agent|accept(?:-language|-encoding)?|content-type|sec-fetch-\w+|x-requested-with)$/i;
const SECRET_RESPONSE_HEADERS = /cookie|authenticat|authori[sz]ation|token|api-?key|secret|session|csrf|xsrf|jwt/i;

export const keptRequestHeaders = (headers: readonly Field[]): Field[] =>
  headers.filter(([name]) => KEPT_REQUEST_HEADERS.test(name));
export const keptResponseHeaders = (headers: readonly Field[]): Field[] =>
  headers.filter(([name]) => !SECRET_RESPONSE_HEADERS.test(name));

const SECRET_WITHIN =
  /passw|passphrase|passcode|pwd|kennwort|contrase|mot.?de.?passe|wachtwoord|credential|secret(?!ar)|card.?n(?:um|o)|(?:access|refresh|id|auth).?token/i;
const SECRET_WORD = /(?:^|[^a-z])(?:pass|pw|psw|pin|t?otp|cv[vc]|senha)(?:[^a-z]|$)/i;
const SIGN_IN_PATH = /log[-_]?[io]n|sign[-_]?(?:in|on|up)|auth(?!or(?!i[sz]))|session|token|regist|passw|account/i;

const isSecretName = (name: string) =>
  SECRET_WITHIN.test(name) || SECRET_WORD.test(name.replace(/(?<=[a-z])[A-Z]/g, '_$&'));

/** Every name in a JSON text, with its value if that is a scalar. */
const jsonPairs = (text: string): [string, string][] =>
  [...text.matchAll(/"([^"\\]{1,100})\\*"\s*:\s*\\*"?([^"\\,}\]]*)/g)].map(([, name = '', value = '']) => [
    name,
    value,
  ]);

async function pairsOf(type: string | undefined, body: Buffer): Promise<[string, string][] | undefined> {
  const [mime, text] = [mediaTypeOf(type), body.toString()];
  if (mime === 'application/x-www-form-urlencoded') return [...new URLSearchParams(text)];
  if (mime !== 'application/json' && mime !== 'text/plain') return undefined;
  // A body that replay cannot take apart is one that cannot be checked.
  return (await requestBodyQuery('POST', type, body)).startsWith('__wb_post_data=') ? undefined : jsonPairs(text);
}

export interface Submission {
  /** The body, if it is safe to keep. */
  body?: Buffer;
  /** It signs in, or holds a password. */
  isSensitive: boolean;
  /** What was typed in secret fields. */
  secrets: string[];
}

/** Finds passwords by the names of their fields: the usual ones, and those that a site's own pages have shown. */
export class SecretFinder {
  private readonly learnt = new LRUCache<string, true>({ max: 20_000 });

  /** Notes the password fields of a page. Its form may be sent to any site. */
  learn(page: Buffer, url: string): void {
    if (!/password/i.test(page.toString('latin1'))) return;
    const tokens = new Tokeniser(page);
    const domains = new Set([domainOf(url)]);
    for (let token = tokens.next(); token !== Token.End; token = tokens.next()) {
      if (token !== Token.StartTag) continue;
      if (tokens.tag.name === 'form')
        domains.add(domainOf(URL.parse(tokens.attribute('action') ?? '', url)?.href ?? url));
      if (
        tokens.tag.name !== 'input' ||
        !/password/i.test(`${tokens.attribute('type')} ${tokens.attribute('autocomplete')}`)
      )
        continue;
      for (const name of [tokens.attribute('name'), tokens.attribute('id')])
        for (const domain of name ? domains : []) this.learnt.set(`${domain} ${name?.slice(0, 200)}`, true);
    }
  }

  hasSecretInQuery(url: URL): boolean {
    return this.secretsIn(url, [...url.searchParams]).length > 0;
  }

  /** `body` is undefined if it was too large to hold. */
  async examine(url: URL, type: string | undefined, body: Buffer | undefined): Promise<Submission> {
    if (body?.length === 0) return { body, isSensitive: false, secrets: [] };
    const pairs = body && (await pairsOf(type, body));
    const parts = body?.toString().matchAll(/name="([^"\n]{1,200})"\r\n\r\n(.*)/g) ?? [];
    const secrets = this.secretsIn(url, pairs ?? [...parts].map(([, name = '', value = '']) => [name, value]));
    // A password may also be spelt out within a value, as in a GraphQL query.
    const isSensitive =
      secrets.length > 0 || SIGN_IN_PATH.test(url.pathname) || SECRET_WITHIN.test(body?.toString() ?? '');
    return { body: pairs && !isSensitive ? body : undefined, isSensitive, secrets };
  }

  private secretsIn(url: URL, pairs: [string, string][]): string[] {
    const domain = domainOf(url.href);
    return pairs
      .flatMap((pair) => [pair, ...jsonPairs(pair[1])])
      .filter(([name, value]) => value && (isSecretName(name) || this.learnt.get(`${domain} ${name.slice(0, 200)}`)))
      .map(([, value]) => value);
  }
}

/** Sites escape what they echo in many ways, but leave its letters and digits alone. */
export const echoesSecret = (text: string, secrets: string[]): boolean =>
  secrets.some((secret) => (secret.match(/[a-z\d]+/gi) ?? []).every((run) => text.includes(run)));
