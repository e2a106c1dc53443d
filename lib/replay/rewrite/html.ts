import querystring from 'node:querystring';
import { decodeHTMLAttribute, decodeXML } from 'entities/decode';
import { Token, Tokeniser } from '../../formats/html/tokeniser.js';
import { rewriteCss } from './css.js';
import type { Links } from './links.js';
import { rewriteImportMap, rewriteScript, rewriteScriptBytes } from './scripts.js';

export interface PageSetting {
  links: Links;
  /** The path of Fonds's own scripts. */
  assets: string;
  /** Markup in ASCII that must come before the page's own. */
  insert: string;
  /** The page is XHTML, and must stay well-formed. */
  isXml?: boolean;
  /** Reads text that holds one character for each byte of the page. */
  decode(text: string): string;
}

const SOURCE_MODIFIERS = new Map(
  Object.entries({ img: 'im_', image: 'im_', input: 'im_', iframe: 'if_', frame: 'fr_', script: 'js_' }),
);
const SCRIPT_TYPE = /^(?:|(?:text|application)\/(?:x-)?(?:java|ecma|j|live)script[\d.]*(?:;.*)?)$/;
/** These would block the rewritten page, or hide the page from which a stray request came. */
const BLOCKING_META = /^(?:content-security-policy(?:-report-only)?|referrer)$/;
const NESTING_LIMIT = 3;

/** A value that can stand between quotes of either kind, in any charset. */
export const attributeText = (value: string): string =>
  value.replace(/[^\t\n -!#-%(-;=?-~]/gu, (character) =>
    character === '&' ? '&amp;' : `&#${character.codePointAt(0)};`,
  );

const withoutXmlEscapes = (text: string) =>
  text.includes('<![CDATA[') ? text.replace(/<!\[CDATA\[|\]\]>/g, '') : decodeXML(text);

/** Replaces spans of a page and copies the rest, so that the page keeps its charset and its faults. */
class PageRewriter {
  private readonly tokens: Tokeniser;
  private readonly source: string;
  private output = '';
  private copied = 0;
  private scriptType = '';
  private hasBase = false;

  constructor(
    private readonly bytes: Buffer,
    private readonly setting: PageSetting,
    private readonly depth: number,
  ) {
    this.tokens = new Tokeniser(bytes);
    this.source = bytes.toString('latin1');
  }

  run(): Buffer {
    const { tokens } = this;
    let isInserted = false;
    for (let token = tokens.next(); token !== Token.End; token = tokens.next()) {
      if (!isInserted && this.beginsContent(token)) {
        const start = tokens.start === 0 && this.source.startsWith('\xef\xbb\xbf') ? 3 : tokens.start;
        this.replace(start, start, this.setting.insert);
        isInserted = true;
      }
      if (token === Token.StartTag) this.startTag();
      else if (token === Token.RawText) this.rawText();
    }
    return Buffer.from(this.output + this.source.slice(this.copied), 'latin1');
  }

  private beginsContent(token: Token): boolean {
    const { tokens } = this;
    if (token === Token.Text) return !/^(?:\xef\xbb\xbf)?\s*$/.test(tokens.written());
    return token !== Token.Comment && (token === Token.EndTag || !['html', 'head'].includes(tokens.tag.name));
  }

  private replace(start: number, end: number, text: string): void {
    this.output += this.source.slice(this.copied, start) + text;
    this.copied = end;
  }

  private keyword(attribute: string): string {
    return this.tokens.attribute(attribute)?.trim().toLowerCase() ?? '';
  }

  private startTag(): void {
    const { tokens, source } = this;
    if (tokens.tag.name === 'script') this.scriptType = this.keyword('type');
    for (let index = 0; index < tokens.attributeCount; index++) {
      const [nameStart, nameEnd, start, end] = tokens.attributeSpans(index);
      const name = source.slice(nameStart, nameEnd).toLowerCase();
      const rewrite = this.ruleFor(name);
      if (rewrite === 'disable') this.replace(nameStart, nameStart, 'data-archived-');
      else if (rewrite && end > start) {
        const written = this.setting.decode(source.slice(start, end));
        const value = written.includes('&') ? decodeHTMLAttribute(written) : written;
        const result = rewrite(value);
        const quote = source[start - 1] === '"' || source[start - 1] === "'" ? '' : '"';
        if (result !== value) this.replace(start, end, quote + attributeText(result) + quote);
      }
    }
  }

  private ruleFor(attribute: string): ((value: string) => string) | 'disable' | undefined {
    const { links, assets } = this.setting;
    const tag = this.tokens.tag.name;
    switch (attribute) {
      case 'href':
      case 'xlink:href':
        if (tag === 'base') return (value) => this.base(value);
        return this.link(tag === 'link' ? this.linkModifier() : (SOURCE_MODIFIERS.get(tag) ?? 'mp_'));
      case 'src':
        return this.link(
          tag === 'script' && this.scriptType === 'module' ? 'esm_' : (SOURCE_MODIFIERS.get(tag) ?? 'oe_'),
        );
      case 'action':
        return tag === 'form' ? this.link('mp_') : undefined;
      case 'formaction':
      case 'cite':
      case 'longdesc':
        return this.link('mp_');
      case 'background':
      case 'poster':
      case 'lowsrc':
        return this.link('im_');
      case 'data':
        return tag === 'object' ? this.link('oe_') : undefined;
      case 'value':
        return tag === 'param' && /^(?:movie|src|url|filename)$/.test(this.keyword('name'))
          ? this.link('oe_')
          : undefined;
      case 'srcset':
      case 'imagesrcset':
        return (value) => links.rewriteSet(value);
      case 'style':
        return (value) => rewriteCss(value, links);
      case 'srcdoc':
        return this.depth < NESTING_LIMIT ? (value) => this.nestedPage(value) : undefined;
      case 'content':
        if (tag !== 'meta') return undefined;
        if (this.keyword('http-equiv') === 'refresh') return (value) => links.rewriteRefresh(value);
        return BLOCKING_META.test(this.keyword('http-equiv') || this.keyword('name')) ? 'disable' : undefined;
      case 'integrity':
      case 'ping':
      case 'manifest':
      case 'referrerpolicy':
        return 'disable';
      default:
        return attribute.startsWith('on') ? (value) => rewriteScript(value, 'handler', links, assets) : undefined;
    }
  }

  private link(modifier: string): (value: string) => string {
    const { links, assets } = this.setting;
    return (value) => {
      const scheme = /^\s*javascript:/i.exec(value)?.[0];
      if (!scheme) return links.rewrite(value, modifier);
      const script = querystring.unescape(value.slice(scheme.length));
      const result = rewriteScript(script, 'handler', links, assets);
      return result === script ? value : scheme + result.replace(/[%\n]/g, encodeURIComponent);
    };
  }

  private linkModifier(): string {
    const purpose = `${this.keyword('rel')} ${this.keyword('as')}`;
    if (purpose.includes('modulepreload')) return 'esm_';
    if (purpose.includes('style')) return 'cs_';
    if (purpose.endsWith(' script')) return 'js_';
    return /icon|image|font/.test(purpose) ? 'oe_' : 'mp_';
  }

  private base(href: string): string {
    const { links } = this.setting;
    const rewritten = links.rewrite(href, 'mp_');
    if (!this.hasBase) links.rebase(href);
    this.hasBase = true;
    return rewritten;
  }

  private nestedPage(html: string): string {
    const setting = { ...this.setting, insert: '', decode: asUtf8 };
    return new PageRewriter(Buffer.from(html), setting, this.depth + 1).run().toString();
  }

  private rawText(): void {
    const { tag, start, end } = this.tokens;
    const { links, assets, decode, isXml } = this.setting;
    const { scriptType: type } = this;
    if (isXml && this.tokens.selfClosing) {
      // In XML that tag was a whole element, and what follows it is markup.
      if (this.depth >= NESTING_LIMIT * 10) return;
      const rest = new PageRewriter(this.bytes.subarray(start, end), { ...this.setting, insert: '' }, this.depth + 1);
      this.replace(start, end, rest.run().toString('latin1'));
      return;
    }
    if (tag.name === 'style') this.replace(start, end, rewriteCss(this.source.slice(start, end), links, decode));
    if (tag.name !== 'script') return;
    if (type === 'importmap') this.replace(start, end, rewriteImportMap(this.source.slice(start, end), links));
    else if (type === 'module' || SCRIPT_TYPE.test(type)) {
      const written = this.source.slice(start, end);
      const bare = isXml ? withoutXmlEscapes(written) : written;
      const script = rewriteScriptBytes(
        Buffer.from(bare, 'latin1'),
        type === 'module' ? type : 'classic',
        links,
        assets,
      ).toString('latin1');
      if (script !== bare) this.replace(start, end, isXml ? `<![CDATA[${script}]]>` : script);
    }
  }
}

export const asUtf8 = (text: string): string =>
  /[\x80-\xff]/.test(text) ? Buffer.from(text, 'latin1').toString() : text;

export const rewriteHtml = (bytes: Buffer, setting: PageSetting): Buffer => new PageRewriter(bytes, setting, 0).run();
