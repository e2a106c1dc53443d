import { tagNamed } from './tags.js';
import { TextLine } from './text-line.js';
import { Token, Tokeniser } from './tokeniser.js';

/** `path` names the tag and attribute, as in `A@/href`. The URL is as written. */
export type Reference = { path: string; url: string } & Record<string, string>;

/** What a page says of itself and refers to, under the names of the WAT format. */
export interface Outline {
  Head: { Title?: string; Base?: string; Metas?: Record<string, string>[]; Link?: Reference[]; Scripts?: Reference[] };
  Links: Reference[];
}

const LINK_TEXT_LIMIT = 100;

const REFERRING: [tags: string, urls: string, details?: string][] = [
  ['a', 'href', 'title target rel hreflang type'],
  ['area', 'href', 'alt title target'],
  ['form', 'action', 'method target'],
  ['img', 'src longdesc', 'alt title'],
  ['frame iframe embed input audio source track', 'src'],
  ['video', 'src poster'],
  ['object', 'data codebase'],
  ['applet', 'codebase'],
  ['body table tr td th', 'background'],
  ['link', 'href', 'rel type'],
  ['script', 'src', 'type'],
];
const RULES = new Map(
  REFERRING.flatMap(([tags, urls, details]) =>
    tags.split(' ').map((name) => [
      tagNamed(name),
      {
        urls: urls.split(' ').map((url) => [url, `${name.toUpperCase()}@/${url}`] as const),
        details: details?.split(' ') ?? [],
      },
    ]),
  ),
);
const META_ATTRIBUTES = ['name', 'property', 'http-equiv', 'content', 'charset'];
const [A, BASE, LINK, META, SCRIPT, TITLE] = ['a', 'base', 'link', 'meta', 'script', 'title'].map(tagNamed);

function withAttributes<T extends Record<string, string>>(target: T, tokens: Tokeniser, names: string[]): T {
  for (const name of names) {
    const value = tokens.attribute(name);
    if (value !== undefined) (target as Record<string, string>)[name] = value;
  }
  return target;
}

const line = new TextLine();

/** Reads a UTF-8 page. */
export function readOutline(html: Buffer): Outline {
  const outline: Outline = { Head: {}, Links: [] };
  const { Head } = outline;
  const tokens = new Tokeniser(html);
  let anchor: Reference | undefined;
  const endAnchor = () => {
    const text = anchor && line.slice();
    if (anchor && text)
      anchor.text = text.length > LINK_TEXT_LIMIT ? text.slice(0, LINK_TEXT_LIMIT).toWellFormed() : text;
    anchor = undefined;
    line.clear();
  };
  line.clear();
  for (let token = tokens.next(); token !== Token.End; token = tokens.next()) {
    const { tag } = tokens;
    if (token === Token.Text) {
      if (tag === TITLE && Head.Title === undefined) {
        endAnchor();
        line.append(html, tokens.start, tokens.end, true);
        Head.Title = line.slice();
      } else if (anchor && line.length < LINK_TEXT_LIMIT * 4) line.append(html, tokens.start, tokens.end, true);
    }
    if (token !== Token.StartTag && token !== Token.EndTag) continue;
    if (tag === A) endAnchor();
    else if (anchor && tag.separates) line.separate();
    if (token === Token.EndTag || tokens.attributeCount === 0) continue;
    if (tag === BASE) Head.Base ??= tokens.attribute('href');
    else if (tag === META) {
      Head.Metas ??= [];
      Head.Metas.push(withAttributes({}, tokens, META_ATTRIBUTES));
    }
    const rule = RULES.get(tag);
    if (!rule) continue;
    for (const [attribute, path] of rule.urls) {
      const url = tokens.attribute(attribute);
      if (url === undefined) continue;
      const reference = withAttributes({ path, url }, tokens, rule.details);
      if (tag === A) anchor = reference;
      const list = tag === LINK ? 'Link' : tag === SCRIPT ? 'Scripts' : undefined;
      if (list) Head[list] ??= [];
      (list ? Head[list] : outline.Links)?.push(reference);
    }
  }
  endAnchor();
  return outline;
}
