/** How the content of an element is tokenised. */
export type ContentModel = 'markup' | 'rcdata' | 'rawtext' | 'script' | 'plaintext';

export interface Tag {
  /** Empty for an element that the table does not know. */
  readonly name: string;
  readonly content: ContentModel;
  /** Its start and end separate words. */
  readonly separates: boolean;
  /** Its start tag ends any open SVG or MathML. */
  readonly leavesForeign: boolean;
  /** Which of the tree builder's rules its tags follow. */
  readonly rule: Rule;
  /** In the standard's "special" category. */
  readonly special: boolean;
  /** An end tag cannot close an element beyond it. */
  readonly boundsScope: boolean;
}

export const Rule = {
  Inline: 0,
  Formatting: 1,
  Block: 2,
  Heading: 3,
  ListItem: 4,
  Void: 5,
  Ignored: 6,
  Marker: 7,
  TablePart: 8,
} as const;
export type Rule = (typeof Rule)[keyof typeof Rule];

const names = (list: string) => new Set(list.split(/\s+/));

const SEPARATING = names(`address article aside blockquote br button caption center dd details dialog dir div dl dt
  fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li listing main menu nav ol optgroup
  option p plaintext pre section select summary table td textarea th title tr ul xmp`);
const LEAVING_FOREIGN = names(`b big blockquote body br center code dd div dl dt em embed h1 h2 h3 h4 h5 h6 head hr i
  img li listing menu meta nobr ol p pre ruby s small span strike strong sub sup table tt u ul var`);
const OTHERS = names(`a abbr applet area audio base bdi bdo bgsound canvas cite col colgroup data del desc dfn font
  foreignobject frame frameset html iframe image input ins kbd label link map mark marquee math mi mn mo ms mtext noembed
  noframes noscript object param path picture q samp script source style svg tbody template tfoot thead time track use
  video wbr`);
const CONTENT: Record<string, ContentModel> = {
  title: 'rcdata',
  textarea: 'rcdata',
  style: 'rawtext',
  xmp: 'rawtext',
  iframe: 'rawtext',
  noembed: 'rawtext',
  noframes: 'rawtext',
  script: 'script',
  plaintext: 'plaintext',
};

const RULES: [Rule, Set<string>][] = [
  [Rule.Formatting, names('a b big code em font i nobr s small strike strong tt u')],
  [
    Rule.Block,
    names(`address article aside blockquote center details dialog dir div dl fieldset figcaption figure footer form
    header hgroup listing main menu nav ol p plaintext pre search section summary ul xmp`),
  ],
  [Rule.Heading, names('h1 h2 h3 h4 h5 h6')],
  [Rule.ListItem, names('li dd dt')],
  [Rule.Void, names('area br embed hr image img input keygen wbr')],
  [
    Rule.Ignored,
    names('base basefont bgsound body col colgroup frame frameset head html link meta param source track'),
  ],
  [Rule.Marker, names('applet marquee object template')],
  [Rule.TablePart, names('caption table tbody td tfoot th thead tr')],
];
const SCOPE_BOUNDS = names('applet caption marquee object table td template th foreignobject desc mi mn mo ms mtext');
const ruleOf = (name: string): Rule => RULES.find(([, members]) => members.has(name))?.[0] ?? Rule.Inline;
const SPECIAL_INLINE = names('button noscript select');

const makeTag = (name: string): Tag => ({
  name,
  content: CONTENT[name] ?? 'markup',
  separates: SEPARATING.has(name),
  leavesForeign: LEAVING_FOREIGN.has(name),
  rule: ruleOf(name),
  special: (ruleOf(name) > Rule.Formatting && name !== 'dialog') || SPECIAL_INLINE.has(name) || SCOPE_BOUNDS.has(name),
  boundsScope: SCOPE_BOUNDS.has(name),
});

export const UNKNOWN_TAG = makeTag('');

const lowerCase = (byte: number): number => (byte >= 65 && byte <= 90 ? byte + 32 : byte);

/** Folds one more byte of a name, in any letter case, into its hash. No two names of up to four bytes share a hash. */
export const hashStep = (hash: number, byte: number): number => (Math.imul(hash, 257) + lowerCase(byte)) | 0;

// An open-addressed table, so that a tag is found from its bytes without making a string.
const SLOTS = 1024;
const table: Tag[] = Array.from({ length: SLOTS }, () => UNKNOWN_TAG);
const hashes = new Int32Array(SLOTS);
const firstSlot = (hash: number) => Math.imul(hash, 0x9e3779b1) >>> 22;
const byName = new Map<string, Tag>();
for (const name of new Set([
  ...SEPARATING,
  ...LEAVING_FOREIGN,
  ...OTHERS,
  ...RULES.flatMap(([, members]) => [...members]),
])) {
  const hash = Buffer.from(name).reduce(hashStep, 0);
  let slot = firstSlot(hash);
  while (hashes[slot] !== 0) slot = (slot + 1) % SLOTS;
  const tag = makeTag(name);
  table[slot] = tag;
  hashes[slot] = hash;
  byName.set(name, tag);
}

export function tagNamed(name: string): Tag {
  const tag = byName.get(name);
  if (!tag) throw new Error(`<${name}> is not in the table of tags`);
  return tag;
}

/** Whether the bytes from `start` on spell the lower-case `name`, in any letter case. */
export function spells(bytes: Uint8Array, start: number, name: string): boolean {
  for (let index = 0; index < name.length; index++) {
    if (lowerCase(bytes[start + index] ?? 0) !== name.charCodeAt(index)) return false;
  }
  return true;
}

export function findTag(bytes: Uint8Array, start: number, end: number, hash: number): Tag {
  let slot = firstSlot(hash);
  while (hashes[slot] !== hash && hashes[slot] !== 0) slot = (slot + 1) % SLOTS;
  const tag = table[slot] as Tag;
  const length = end - start;
  return tag.name.length === length && (length <= 4 || spells(bytes, start, tag.name)) ? tag : UNKNOWN_TAG;
}
