import { CorruptData } from '../streams.js';

export interface ControlCommand {
  tool: string;
  operation: string;
  values: Record<string, string>;
}

/** `["in" >] tool operation --key="value"... [| tool operation ...]... [> "out"]` */
export interface ControlLine {
  stdin?: string;
  commands: ControlCommand[];
  stdout?: string;
}

interface Token {
  kind: 'word' | 'quoted' | 'key' | 'sign';
  text: string;
}

const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

/** As Java's StreamTokenizer reads them. */
const unescaped = (text: string) =>
  text.replace(/\\(?:([0-3][0-7]{2}|[0-7]{1,2})|(.))/gs, (_, octal, other) =>
    octal ? String.fromCharCode(Number.parseInt(octal, 8)) : (ESCAPES[other] ?? other),
  );

/** ToMaR's words. Where it would lose the rest of a longer one in silence, all that begins with a letter is read. */
const PLAIN = /^\p{L}[\p{L}\d.-]*$/u;
const LENIENT = /^\p{L}/u;

const TOKEN = /\s*(?:$|(?<=^|\s)#.*|"([^"\\]*(?:\\.[^"\\]*)*)(")?|-\s*-("[^"]+"|[^\s="|<>]+)|([|<>=])|([^\s"|<>=]+))/sy;

function tokensOf(line: string): Token[] {
  const tokens: Token[] = [];
  TOKEN.lastIndex = 0;
  for (;;) {
    const [, inQuotes, closed, key, sign, word] = TOKEN.exec(line) ?? [];
    if (inQuotes !== undefined) {
      if (!closed) throw new CorruptData('a quote is never closed');
      tokens.push({ kind: 'quoted', text: unescaped(inQuotes) });
    } else if (key) {
      if (!key.startsWith('"') && !PLAIN.test(key)) throw new CorruptData(`write --${key} as --"${key}"`);
      tokens.push({ kind: 'key', text: key.replaceAll('"', '') });
    } else if (sign) tokens.push({ kind: 'sign', text: sign });
    else if (!word) return tokens;
    else if (/^['\u2018\u201c\u201e]/.test(word))
      throw new CorruptData(`use plain double quotes, in place of ${word[0]}`);
    else tokens.push({ kind: 'word', text: word });
  }
}

/** Undefined for a comment or an empty line. Whatever ToMaR would pass over in silence is read, or is an error. */
export function parseControlLine(text: string): ControlLine | undefined {
  if (text.includes('\0')) throw new CorruptData('it holds a NUL character, so the file is not text');
  const tokens = tokensOf(text);
  if (tokens.length === 0) return undefined;
  let at = 0;
  const unexpected = (wanted: string) => {
    const token = tokens[at];
    const found = token ? `${token.kind === 'key' ? '--' : ''}${token.text.slice(0, 80)}` : 'the end of the line';
    return new CorruptData(`expected ${wanted}, but found ${found}`);
  };
  const takes = (sign: string) => tokens[at]?.kind === 'sign' && tokens[at]?.text === sign && ++at > 0;
  const literal = (wanted: string, unquoted = LENIENT) => {
    const token = tokens[at];
    if (token?.kind !== 'quoted' && token?.kind !== 'word') throw unexpected(wanted);
    if (token.kind === 'word' && !unquoted.test(token.text)) throw unexpected(`${wanted} in double quotes`);
    if (token.text.includes('\0')) throw new CorruptData('a value cannot hold a NUL character');
    at++;
    return token.text;
  };

  const line: ControlLine = { commands: [] };
  if (tokens[1]?.kind === 'sign' && tokens[1].text === '>') {
    line.stdin = literal('a location', PLAIN);
    at++;
  }
  do {
    if (line.commands.length > 0 && tokens[at]?.kind === 'quoted' && PLAIN.test(tokens[at]?.text ?? ''))
      throw new CorruptData(`after a pipe, write ${tokens[at]?.text} without quotes`);
    const [tool, operation] = [literal('a tool', PLAIN), literal('an operation')];
    const values: [string, string][] = [];
    for (let key = tokens[at]; key?.kind === 'key'; key = tokens[at]) {
      at++;
      if (!takes('=')) throw unexpected(`= after --${key.text}`);
      values.push([key.text, literal(`a value for --${key.text}`)]);
    }
    line.commands.push({ tool, operation, values: Object.fromEntries(values) });
    if (line.commands.length === 1 && line.stdin === undefined && takes('<')) line.stdin = literal('a location');
  } while (takes('|'));
  if (takes('>')) line.stdout = literal('a location');
  if (at < tokens.length)
    throw unexpected(line.stdout === undefined ? '--name="value", | or >' : 'the end of the line');
  return line;
}

const quoted = (text: string) => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n').replaceAll('\r', '\\r')}"`;

const word = (text: string) => (PLAIN.test(text) ? text : quoted(text));

export function writeControlLine({ stdin, commands, stdout }: ControlLine): string {
  const written = commands.map(({ tool, operation, values }) =>
    [
      word(tool),
      word(operation),
      ...Object.entries(values).map(([key, value]) => `--${word(key)}=${quoted(value)}`),
    ].join(' '),
  );
  return [stdin && quoted(stdin), written.join(' | '), stdout && quoted(stdout)].filter(Boolean).join(' > ');
}

/** The lines of a control file with their numbers, each joined with those that a final backslash continues it on. */
export function* joinedLines(text: string): Generator<{ number: number; text: string }> {
  let pending: { number: number; text: string } | undefined;
  let number = 0;
  for (const [, line = ''] of text.matchAll(/(?!$)([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    number++;
    if (pending && /^\s*#/.test(line)) continue;
    const joined = { number: pending?.number ?? number, text: (pending?.text ?? '') + line.trimEnd() };
    pending = /^\s*#/.test(joined.text) || !joined.text.endsWith('\\') ? undefined : joined;
    if (pending) pending.text = pending.text.slice(0, -1);
    else yield joined;
  }
  // With its backslash, so that a file that was cut short is refused.
  if (pending) yield { ...pending, text: `${pending.text} \\` };
}
