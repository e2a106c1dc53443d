import { Rule, type Tag, tagNamed, UNKNOWN_TAG } from './tags.js';
import type { TextLine } from './text-line.js';
import type { Tokeniser } from './tokeniser.js';

export interface Link {
  /** As written; see `LinkResolver`. */
  reference: string;
  /** A link's own text, or an image's alternative text. */
  text: string;
}

interface Element {
  tag: Tag;
  nameHash: number;
  /** Where its text begins in the line. */
  start: number;
  link: Link | undefined;
  isOpen: boolean;
}

const [A, P, LI, UL, OL, DIV, ADDRESS, BUTTON, HR, BR, FORM, OPTION, TABLE, TBODY, TR, TD, TH, CAPTION, TEMPLATE] =
  'a p li ul ol div address button hr br form option table tbody tr td th caption template'
    .split(' ')
    .map(tagNamed) as Tag[];

/** Browsers stop nesting here too. It bounds every search of the stack. */
const DEPTH_LIMIT = 512;
const FORMATTING_LIMIT = 32;

const isCell = (tag: Tag) => tag === TD || tag === TH || tag === CAPTION;
const hasMarker = (tag: Tag) => tag.rule === Rule.Marker || isCell(tag);

/**
 * The two lists of the WHATWG tree builder, open elements and active formatting elements, without the tree. They
 * decide where a link ends and where a browser opens it again, which in old pages is often not where the tags say.
 */
export class OpenElements {
  private readonly stack: Element[] = [];
  /** `undefined` is a marker. */
  private readonly formatting: (Element | undefined)[] = [];
  private paragraphs = 0;
  private inForm = false;
  private quirks = true;

  constructor(
    private readonly line: TextLine,
    private readonly links: Link[],
  ) {}

  comment(tokens: Tokeniser): void {
    if (this.stack.length > 0) return;
    const doctype = tokens.written();
    if (/^<!doctype\s+html/i.test(doctype))
      this.quirks = /DTD HTML (?:[23]|4\.0 (?:Tr|Fr)|4\.01 (?:Tr|Fr)[^"]*"\s*>)/i.test(doctype);
  }

  text(tokens: Tokeniser): void {
    if (this.isSettled()) return;
    // White space between the parts of a table stays there, outside any formatting.
    const { tag } = this.stack.at(-1) ?? { tag: UNKNOWN_TAG };
    if (tag.rule !== Rule.TablePart || isCell(tag) || /[^ \t\n\f\r]/.test(tokens.written())) this.reopen();
  }

  /** `reference` is the `href` of an `a`. */
  start(tokens: Tokeniser, reference: string | undefined): void {
    const { tag } = tokens;
    const { stack } = this;
    if (tokens.isForeignTag) {
      if (!tokens.wasForeign) this.reopen();
      this.push(tag.special && !tag.boundsScope ? UNKNOWN_TAG : tag, tokens.nameHash, reference);
      if (tokens.selfClosing) this.popTo(stack.length - 1);
      return;
    }
    switch (tag.rule) {
      case Rule.Ignored:
        return;
      case Rule.Void:
        if (tag === HR) this.closeParagraph();
        else this.reopen();
        return;
      case Rule.Formatting:
        this.startFormatting(tag, reference);
        return;
      case Rule.TablePart:
        this.startTablePart(tag);
        return;
      case Rule.ListItem:
        this.closeListItem(tag);
        this.closeParagraph();
        break;
      case Rule.Heading:
        this.closeParagraph();
        if (stack.at(-1)?.tag.rule === Rule.Heading) this.popTo(stack.length - 1);
        break;
      case Rule.Block:
        if (tag === FORM) {
          const wasInForm = this.inForm;
          this.inForm = true;
          if (wasInForm || this.isAmongTableParts()) return;
        }
        this.closeParagraph();
        break;
      default:
        if (tag === BUTTON) this.closeInScope(BUTTON);
        else if (tag === OPTION && stack.at(-1)?.tag === OPTION) this.popTo(stack.length - 1);
        if (tag.content === 'markup' && tag !== TEMPLATE) this.reopen();
    }
    this.push(tag, tokens.nameHash);
  }

  end(tokens: Tokeniser): void {
    const { tag, nameHash } = tokens;
    const { stack } = this;
    const last = stack.length - 1;
    // Only the formatting elements of HTML are pushed without their name's hash; an `a` of SVG has it.
    if (tag.rule === Rule.Formatting && !(tokens.wasForeign && stack.some((element) => element.nameHash === nameHash)))
      this.endFormatting(tag);
    else if (tag === FORM) {
      const index = this.inForm ? this.findInScope(FORM) : -1;
      this.inForm = false;
      if (index >= 0) stack.splice(index, 1);
    } else if (last >= 0 && (stack[last] as Element).nameHash === nameHash) this.popTo(last);
    else if (tag === BR) this.reopen();
    else if (tag.rule === Rule.TablePart) this.popTo(this.findTablePart(tag));
    else if (tag === TEMPLATE) this.popTo(stack.findLastIndex((element) => element.tag === TEMPLATE));
    else if (tag.rule > Rule.Formatting || tag === BUTTON) this.closeInScope(tag);
    else this.endInline(nameHash);
  }

  closeAll(): void {
    this.popTo(0);
  }

  private push(tag: Tag, nameHash: number, reference?: string): Element {
    if (this.stack.length === DEPTH_LIMIT) this.popTo(DEPTH_LIMIT - 1);
    const element = this.create(tag, nameHash, this.line.length, reference);
    this.stack.push(element);
    if (tag === P) this.paragraphs++;
    else if (hasMarker(tag)) this.formatting.push(undefined);
    return element;
  }

  private create(tag: Tag, nameHash: number, start: number, reference: string | undefined): Element {
    const link = reference === undefined ? undefined : { reference, text: '' };
    if (link) this.links.push(link);
    return { tag, nameHash, start, link, isOpen: true };
  }

  private finish(element: Element, end: number): void {
    element.isOpen = false;
    if (element.link) element.link.text = this.line.slice(element.start, end);
  }

  /** Closes the element at `index` and all within it. Does nothing for -1. */
  private popTo(index: number): void {
    let endsMarked = false;
    while (index >= 0 && this.stack.length > index) {
      const element = this.stack.pop() as Element;
      const { tag } = element;
      this.finish(element, this.line.length);
      if (tag === P) this.paragraphs--;
      else if (tag.boundsScope) endsMarked ||= isCell(tag) || (tag.rule === Rule.Marker && this.stack.length === index);
    }
    while (endsMarked && this.formatting.pop());
  }

  private findInScope(wanted: Tag | undefined): number {
    for (let index = this.stack.length - 1; index >= 0; index--) {
      const { tag } = this.stack[index] as Element;
      if (tag === wanted || (tag.rule === Rule.Heading && wanted?.rule === Rule.Heading)) return index;
      if (tag.boundsScope || (wanted === P && tag === BUTTON) || (wanted === LI && (tag === UL || tag === OL))) break;
    }
    return -1;
  }

  private closeInScope(tag: Tag | undefined): void {
    this.popTo(this.findInScope(tag));
  }

  private closeParagraph(): void {
    if (this.paragraphs > 0) this.closeInScope(P);
  }

  private closeListItem(opening: Tag): void {
    for (let index = this.stack.length - 1; index >= 0; index--) {
      const { tag } = this.stack[index] as Element;
      if (tag.rule === Rule.ListItem && (tag === LI) === (opening === LI)) this.popTo(index);
      if (tag.special && tag !== DIV && tag !== P && tag !== ADDRESS) return;
    }
  }

  private endInline(nameHash: number): void {
    const index = this.stack.findLastIndex((element) => element.nameHash === nameHash || element.tag.special);
    if (this.stack[index]?.nameHash === nameHash) this.popTo(index);
  }

  private findTablePart(wanted: Tag | undefined): number {
    const index = this.stack.findLastIndex(({ tag }) => tag === wanted || tag === TABLE || tag === TEMPLATE);
    return this.stack[index]?.tag === wanted ? index : -1;
  }

  /** Within a table, but in none of its cells. */
  private isAmongTableParts(): boolean {
    const tag = this.stack.findLast((element) => element.tag.rule === Rule.TablePart)?.tag;
    return tag !== undefined && !isCell(tag);
  }

  private startTablePart(tag: Tag): void {
    if (tag === TABLE) {
      if (this.isAmongTableParts()) this.popTo(this.findTablePart(TABLE));
      if (!this.quirks) this.closeParagraph();
    } else {
      const table = this.findTablePart(TABLE);
      if (table < 0) return;
      // The parts that must lie between the table and this one are kept, or implied.
      const parents = tag === TD || tag === TH ? [TBODY, TR] : tag === TR ? [TBODY] : [];
      let depth = table + 1;
      for (const parent of parents) {
        const found = this.stack[depth]?.tag;
        if (found?.rule !== Rule.TablePart || isCell(found)) {
          this.popTo(depth);
          this.push(parent as Tag, 0);
        }
        depth++;
      }
      this.popTo(depth);
    }
    this.push(tag, 0);
  }

  private isSettled(): boolean {
    const { formatting } = this;
    return formatting.length === 0 || (formatting[formatting.length - 1]?.isOpen ?? true);
  }

  /** "Reconstruct the active formatting elements". */
  private reopen(): void {
    if (this.isSettled()) return;
    const { formatting } = this;
    for (
      let index = formatting.findLastIndex((element) => element?.isOpen ?? true) + 1;
      index < formatting.length;
      index++
    ) {
      const { tag, nameHash, link } = formatting[index] as Element;
      formatting[index] = this.push(tag, nameHash, link?.reference);
    }
  }

  private findFormatting(tag: Tag): Element | undefined {
    for (let index = this.formatting.length - 1; index >= 0; index--) {
      const element = this.formatting[index];
      if (!element || element.tag === tag) return element;
    }
    return undefined;
  }

  private unlist(element: Element): void {
    const { formatting } = this;
    if (formatting[formatting.length - 1] === element) formatting.pop();
    else if (formatting.includes(element)) formatting.splice(formatting.lastIndexOf(element), 1);
  }

  private startFormatting(tag: Tag, reference: string | undefined): void {
    const { formatting, stack } = this;
    const earlier = tag === A ? this.findFormatting(tag) : undefined;
    if (earlier) {
      this.endFormatting(tag);
      this.unlist(earlier);
      if (earlier.isOpen) this.finish(stack.splice(stack.indexOf(earlier), 1)[0] as Element, this.line.length);
    }
    this.reopen();
    // The standard bounds this list by comparing attributes; a plain limit does as well for links.
    if (formatting.length > FORMATTING_LIMIT) {
      const first = formatting.lastIndexOf(undefined) + 1;
      if (formatting.length - first > FORMATTING_LIMIT)
        formatting.splice(formatting[first]?.tag === A ? first + 1 : first, 1);
    }
    formatting.push(this.push(tag, 0, reference));
  }

  /** The "adoption agency algorithm": a formatting element that blocks lie within is split at each of them. */
  private endFormatting(tag: Tag): void {
    const { formatting, stack } = this;
    for (let round = 0; round < 8; round++) {
      const element = this.findFormatting(tag);
      if (!element) return;
      const index = element.isOpen ? stack.lastIndexOf(element) : -1;
      let blockIndex = -1;
      for (let above = stack.length - 1; index >= 0 && above > index; above--) {
        const inner = (stack[above] as Element).tag;
        if (inner.boundsScope) return;
        if (inner.special) blockIndex = above;
      }
      if (blockIndex < 0) {
        this.popTo(index);
        this.unlist(element);
        return;
      }
      const block = stack[blockIndex] as Element;
      const split = (old: Element) => this.create(old.tag, 0, block.start, old.link?.reference);
      const kept: Element[] = [];
      for (const [distance, between] of stack
        .slice(index + 1, blockIndex)
        .reverse()
        .entries()) {
        this.finish(between, block.start);
        if (distance >= 3) this.unlist(between);
        const listed = formatting.indexOf(between);
        if (listed < 0) continue;
        kept.unshift(split(between));
        formatting[listed] = kept[0];
      }
      this.finish(element, block.start);
      const rest = split(element);
      formatting.splice(formatting.indexOf(kept.at(-1) ?? element) + 1, 0, rest);
      this.unlist(element);
      stack.splice(index, blockIndex - index + 1, ...kept, block, rest);
    }
  }
}
