import { Rule, tagNamed } from './tags.js';
import { TextLine } from './text-line.js';
import { Token, Tokeniser } from './tokeniser.js';

export interface TextChoice {
  /** Only text within elements of these lower-case names. */
  elements?: string[];
  /** Without menus, headers, footers, side bars and lists of links. */
  mainText?: boolean;
}

/** What holds for the text within an element. */
interface Scope {
  name: string;
  chosen: boolean;
  code: boolean;
  main: boolean;
  link: boolean;
  /** The element is marked as standing beside the content. */
  aside: boolean;
  parent?: Scope;
  /** Bytes of text within it, links excepted. */
  prose: number;
}

/** The text between two tags that separate words. */
interface Block {
  start: number;
  end: number;
  linked: number;
  scope: Scope;
}

const names = (list: string) => new Set(list.split(' '));
const ASIDES = names('aside button dialog footer menu nav noscript select template textarea title');
const ASIDE_ROLES = /^(?:banner|complementary|contentinfo|dialog|menu|menubar|navigation|search)$/i;
const ASIDE_WORDS =
  /(?:^|[\s_-])(?:ads?|banner|breadcrumbs?|comments?|consent|cookies?|footer|masthead|menu|nav|navbar|navigation|newsletter|pagination|related|share|sharing|sidebar|skip|social|widget)(?:$|[\s_-])/i;
/** A start tag ends an open element of these names, whose own end tag may be left out. */
const IMPLIED_ENDS: Record<string, RegExp> = {
  a: /^a$/,
  li: /^li$/,
  dd: /^d[dt]$/,
  dt: /^d[dt]$/,
  td: /^t[dh]$/,
  th: /^t[dh]$/,
  tr: /^tr$/,
  option: /^option$/,
};
const LISTS = names('dl ol select table ul');
const DEPTH_LIMIT = 512;
const [BR, HR, TITLE] = ['br', 'hr', 'title'].map(tagNamed);

function isAside(tokens: Tokeniser, parent: Scope): boolean {
  if (ASIDES.has(tokens.name) || (tokens.name === 'header' && !parent.main)) return true;
  return (
    tokens.attributeCount > 0 &&
    (tokens.findAttribute('hidden') >= 0 ||
      ASIDE_ROLES.test(tokens.attribute('role') ?? '') ||
      ASIDE_WORDS.test(`${tokens.attribute('id') ?? ''} ${tokens.attribute('class') ?? ''}`))
  );
}

function closeImplied(stack: Scope[], { tag }: Tokeniser): void {
  const close = (pattern: RegExp | undefined) => {
    const index = pattern ? stack.findLastIndex(({ name }) => pattern.test(name) || LISTS.has(name)) : -1;
    if (index > 0 && !LISTS.has(stack[index]?.name ?? '')) stack.length = index;
  };
  if (tag === HR || tag.rule === Rule.Block || tag.rule === Rule.Heading || tag.rule === Rule.ListItem) close(/^p$/);
  if (tag.rule === Rule.Heading) close(/^h[1-6]$/);
  close(IMPLIED_ENDS[tag.name]);
}

function readBlocks(
  html: Buffer,
  line: TextLine,
  { elements, mainText }: TextChoice,
): { blocks: Block[]; root: Scope } {
  const root: Scope = { name: '', chosen: !elements, code: false, main: false, link: false, aside: false, prose: 0 };
  const stack = [root];
  const blocks: Block[] = [];
  let block: Block | undefined;
  const tokens = new Tokeniser(html);
  for (let token = tokens.next(); token !== Token.End; token = tokens.next()) {
    const { tag } = tokens;
    if (token === Token.Text) {
      const scope = stack.at(-1) ?? root;
      if (scope.code) continue;
      if (!scope.chosen) {
        line.separate();
        continue;
      }
      const start = line.length;
      line.append(html, tokens.start, tokens.end, true);
      if (line.length === start) continue;
      if (!block) {
        block = { start, end: start, linked: 0, scope };
        blocks.push(block);
      }
      block.end = line.length;
      if (scope.link) block.linked += line.length - start;
      else
        for (let around: Scope | undefined = scope; around; around = around.parent) around.prose += line.length - start;
    } else if (token === Token.StartTag || token === Token.EndTag) {
      const { name } = tokens;
      const before = stack.at(-1) ?? root;
      if (token === Token.EndTag) {
        const index = name === 'body' || name === 'html' ? -1 : stack.findLastIndex((scope) => scope.name === name);
        if (index > 0) stack.length = index;
      } else {
        closeImplied(stack, tokens);
        if (name === 'body' && stack.some((scope) => scope.name === 'head'))
          stack.length = stack.findIndex((scope) => scope.name === 'head');
        const parent = stack.at(-1) ?? root;
        const isEmpty =
          tag.rule === Rule.Void ||
          (tag.rule === Rule.Ignored && !/^(?:html|head|body)$/.test(name)) ||
          (tokens.selfClosing && tokens.isForeignTag);
        if (!isEmpty && stack.length < DEPTH_LIMIT)
          stack.push({
            name,
            parent,
            chosen: parent.chosen || Boolean(elements?.includes(name)),
            code: parent.code || name === 'script' || name === 'style',
            main: parent.main || name === 'main' || name === 'article' || tokens.attribute('role') === 'main',
            link: parent.link || (name === 'a' && tokens.findAttribute('href') >= 0),
            aside: Boolean(mainText) && !(tag === TITLE && elements?.includes(name)) && isAside(tokens, parent),
            prose: 0,
          });
      }
      const after = stack.at(-1) ?? root;
      const isBreak = (tag.separates && tag !== BR) || (after !== before && (after.aside || before.aside));
      if (tag.separates || isBreak || after.chosen !== before.chosen) line.separate();
      if (isBreak) block = undefined;
    }
  }
  return { blocks, root };
}

function mainBlocks(blocks: Block[], root: Scope): Block[] {
  // Sites give the element round their content names like "with-sidebar", and leave menus unclosed.
  const standsAside = (scope: Scope | undefined): boolean =>
    scope !== undefined &&
    ((scope.aside && (scope.name === 'title' || scope.prose <= root.prose * (ASIDES.has(scope.name) ? 0.9 : 0.6))) ||
      standsAside(scope.parent));
  const prose = blocks.filter(({ start, end, linked, scope }) => linked <= (end - start) / 2 && !standsAside(scope));
  const sizeOf = (some: Block[]) => some.reduce((sum, { start, end }) => sum + end - start, 0);
  const marked = prose.filter(({ scope }) => scope.main);
  return sizeOf(marked) * 3 >= sizeOf(prose) ? marked : prose;
}

const line = new TextLine();

/** Part of the text of a UTF-8 page, on one line. */
export function chosenText(html: Buffer, choice: TextChoice): Buffer {
  line.clear();
  const { blocks, root } = readBlocks(html, line, choice);
  if (!choice.mainText) return line.toBuffer();
  const texts = mainBlocks(blocks, root).map(({ start, end }) => line.slice(start, end));
  return Buffer.from(texts.filter(Boolean).join(' '));
}
