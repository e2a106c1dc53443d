import { NO_BYTES } from '../bytes.js';
import { type Link, OpenElements } from './open-elements.js';
import { tagNamed, UNKNOWN_TAG } from './tags.js';
import { TextLine } from './text-line.js';
import { Token, Tokeniser } from './tokeniser.js';

export interface Page {
  title: string;
  /**
   * The whole document's text on one line, title and menus included; without scripts and styles. It stays
   * UTF-8, since most of it is only copied on.
   */
  text: Buffer;
  /** The first `base[href]`. */
  base: string | undefined;
  /** Every `a[href]` that a browser would have. */
  links: Link[];
  /** Every `img[src]`. */
  images: Link[];
}

const [A, IMG, IMAGE, BASE, TITLE, SCRIPT, STYLE, XMP, PLAINTEXT] = 'a img image base title script style xmp plaintext'
  .split(' ')
  .map(tagNamed);

// Reading a page is synchronous, so one buffer serves all.
const line = new TextLine();

/** Reads a UTF-8 page in one pass. Without `withLinks`, `links` and `images` stay empty. */
export function readPage(html: Buffer, withLinks = true): Page {
  const page: Page = { title: '', text: NO_BYTES, base: undefined, links: [], images: [] };
  const tokens = new Tokeniser(html);
  line.clear();
  const elements = withLinks ? new OpenElements(line, page.links) : undefined;
  let hasTitle = false;
  let inForeignCode = false;

  for (let token = tokens.next(); token !== Token.End; token = tokens.next()) {
    const { tag } = tokens;
    if (token === Token.Text) {
      if (inForeignCode && tokens.inForeignContent) continue;
      if (tag === UNKNOWN_TAG) elements?.text(tokens);
      const start = line.length;
      line.append(html, tokens.start, tokens.end, true);
      if (tag === TITLE && !hasTitle) [hasTitle, page.title] = [true, line.slice(start)];
    } else if (token === Token.StartTag) {
      if (tag.separates) line.separate();
      else if (tag === SCRIPT || tag === STYLE) inForeignCode = !tokens.selfClosing && tokens.inForeignContent;
      if (!elements) continue;
      elements.start(tokens, tag === A ? tokens.attribute('href') : undefined);
      if (tag === IMG || (tag === IMAGE && !tokens.inForeignContent)) {
        const reference = tokens.attribute('src');
        if (reference !== undefined) page.images.push({ reference, text: tokens.attribute('alt')?.trim() ?? '' });
      } else if (tag === BASE) page.base ??= tokens.attribute('href');
    } else if (token === Token.EndTag) {
      if (tag.separates) line.separate();
      else if (tag === SCRIPT || tag === STYLE) inForeignCode = false;
      elements?.end(tokens);
    } else if (token === Token.Comment) {
      elements?.comment(tokens);
    } else if (tag === XMP || tag === PLAINTEXT) {
      line.append(html, tokens.start, tokens.end);
    } else if (tag === UNKNOWN_TAG && !inForeignCode) {
      line.append(html, tokens.start + '<![CDATA['.length, tokens.end - (tokens.written().endsWith(']]>') ? 3 : 0));
    }
  }
  elements?.closeAll();
  page.text = line.toBuffer();
  return page;
}
