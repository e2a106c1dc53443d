import { CorruptData } from '../streams.js';

// No value is ever written into a command. Each placeholder becomes a reference to a shell variable, quoted to suit
// where it stands, and the shell does not interpret what a variable holds.

type Quoting = 'bare' | 'double' | 'single' | 'document' | 'arithmetic';

export interface Slot {
  name: string;
  quoting: Quoting;
  /** How many `sh -c` or `eval` will read the text again. */
  depth: number;
}

export type Template = (string | Slot)[];

const escapeQuotes = (text: string) => text.replaceAll("'", "'\\''");

export const shellQuote = (text: string): string => `'${escapeQuotes(text)}'`;

const BEFORE_SCRIPT = /(?:^|[\s;&|(/`])(?:(?:ba|da|k|z|a)?sh(?:\s+[-+]?[\w-]+)*?\s+-\w*c(?:\s+--)?|eval)\s+$/;
const WORD = /(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s'"\\;&|<>()`])+/sy;
/** What `eval` joins into its script. */
const WORDS = new RegExp(`${WORD.source}(?:[ \\t]+${WORD.source})*`, 'sy');
const DOCUMENT = /<<-?[ \t]*(['"\\]?)([\w.-]+)['"]?/y;

const unquote = (word: string) =>
  word.replace(
    /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/gs,
    (_, single, double, escaped) => single ?? escaped ?? double.replace(/\\([$`"\\])/g, '$1'),
  );

function stickyMatch(pattern: RegExp, text: string, at: number) {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** Finds the placeholders of the declared `names`. Any other `${X}` is left to the shell. */
export function parseCommand(command: string, names: ReadonlySet<string>): Template {
  const template: Template = [];
  const open: { quoting: Quoting; closer: string }[] = [];
  const mentions = (text: string) => [...names].some((name) => text.includes(`\${${name}}`));
  let pendingDocument: { delimiter: string; isQuoted: boolean } | undefined;
  let at = 0;
  const copy = (length: number) => {
    const text = command.slice(at, at + length);
    if (typeof template.at(-1) === 'string') template[template.length - 1] += text;
    else template.push(text);
    at += length;
  };
  const enter = (length: number, quoting: Quoting, closer: string) => {
    open.push({ quoting, closer });
    copy(length);
  };
  const sees = (text: string) => command.startsWith(text, at);

  while (at < command.length) {
    const { quoting, closer } = open.at(-1) ?? { quoting: 'bare', closer: undefined };
    const name = stickyMatch(/\$\{([^{}]+)\}/y, command, at)?.[1];
    const before = quoting === 'bare' && BEFORE_SCRIPT.exec(command.slice(0, at))?.[0];
    const script = before && stickyMatch(/eval\s+$/.test(before) ? WORDS : WORD, command, at)?.[0];
    const document = quoting === 'bare' && stickyMatch(DOCUMENT, command, at);
    if (script && mentions(script)) {
      const inner = parseCommand(unquote(script), names);
      const parts = inner.map((part) =>
        typeof part === 'string' ? escapeQuotes(part) : { ...part, depth: part.depth + 1 },
      );
      template.push("'", ...parts, "'");
      at += script.length;
    } else if (name !== undefined && names.has(name)) {
      const counts = open.some((each) => each.quoting === 'arithmetic');
      template.push({ name, quoting: counts ? 'arithmetic' : quoting, depth: 0 });
      at += name.length + 3;
    } else if (closer && sees(closer)) {
      open.pop();
      copy(closer.length);
    } else if (quoting === 'single') copy(1);
    else if (sees('\\')) copy(2);
    else if (sees('$((')) enter(3, 'arithmetic', '))');
    else if (sees('$(')) enter(2, 'bare', ')');
    else if (sees('`')) enter(1, 'bare', '`');
    else if (quoting === 'double' || quoting === 'document') copy(1);
    else if (sees('(')) enter(1, quoting, ')');
    else if (sees('"')) enter(1, 'double', '"');
    else if (sees("'")) enter(1, 'single', "'");
    else if (sees('#') && /^$|\s/.test(command[at - 1] ?? '')) copy(`${command}\n`.indexOf('\n', at) - at);
    else if (document) {
      pendingDocument = { delimiter: document[2] as string, isQuoted: document[1] !== '' };
      copy(document[0].length);
    } else if (pendingDocument && sees('\n')) {
      const { delimiter, isQuoted } = pendingDocument;
      const closing = new RegExp(`\\n\\t*${delimiter.replaceAll('.', '\\.')}(?=\\n|$)`).exec(command.slice(at));
      if (!closing) throw new CorruptData(`the here-document ${delimiter} has no end`);
      pendingDocument = undefined;
      if (!isQuoted)
        open.push({
          quoting: 'document',
          closer: closing[0] + (command[at + closing.index + closing[0].length] ?? ''),
        });
      else if (mentions(command.slice(at, at + closing.index)))
        throw new CorruptData('a placeholder cannot stand in a quoted here-document');
      else copy(closing.index + closing[0].length);
    } else copy(1);
  }
  if (open.some(({ quoting }) => quoting === 'single' || quoting === 'double'))
    throw new CorruptData('a quote is never closed');
  return template;
}

export const slotsOf = (template: Template): Slot[] => template.filter((part) => typeof part !== 'string');

/** The words that a shell acts on itself, and that could change it. */
const BUILT_IN =
  /^(?:\.|alias|break|builtin|case|cd|chdir|command|continue|declare|do|done|elif|else|esac|eval|exec|exit|export|fi|for|function|getopts|hash|if|let|local|printf|read|readonly|return|select|set|shift|source|then|time|trap|typeset|ulimit|umask|unalias|unset|until|wait|while)$/;

/** Whether the command only starts one program with some arguments, and so needs no shell of its own. */
export function isSimple(template: Template): boolean {
  const text = template.map((part) => (typeof part === 'string' ? part : '"')).join('');
  const program = /^([\w./+-]+)(?: [\w ./=:,+%@"'[\]-]*)?$/.exec(text)?.[1];
  return program !== undefined && !BUILT_IN.test(program);
}

function reference({ quoting, depth }: Slot, variables: string[]): string {
  const expansions = variables.map((variable) => `\${${variable}}`);
  const words = expansions.map((expansion) => `"${expansion}"`).join(' ');
  // In quotes several values are one text, as they would be had they been written there.
  const joined = expansions.join(' ');
  let text = quoting === 'bare' ? words : quoting === 'single' ? `'"${joined}"'` : joined;
  for (let level = 0; level < depth; level++) text = escapeQuotes(text);
  return text;
}

/** A shell script that runs the command. Outside quotes each value is one word, and no value gives no word. */
export function renderCommand(template: Template, values: Readonly<Record<string, readonly string[]>>): string {
  // An inner shell sees only variables that are exported.
  let assignments = slotsOf(template).some(({ depth }) => depth > 0) ? 'set -a\n' : '';
  let count = 0;
  const parts = template.map((part) => {
    if (typeof part === 'string') return part;
    const variables = (values[part.name] ?? []).map((value) => {
      const variable = `fonds_value_${count++}`;
      assignments += `${variable}=${shellQuote(value)}\n`;
      return variable;
    });
    return reference(part, variables);
  });
  return assignments + parts.join('');
}
