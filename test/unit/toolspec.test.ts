// biome-ignore-all lint/suspicious/noTemplateCurlyInString: toolspecs write placeholders so
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseCommand, renderCommand } from '../../lib/formats/toolspec/command.js';
import { joinedLines, parseControlLine, writeControlLine } from '../../lib/formats/toolspec/control-file.js';
import { readToolspec } from '../../lib/formats/toolspec/toolspec.js';
import { BatchMarks } from '../../lib/tools/batch-output.js';
import { BatchSizer } from '../../lib/tools/batch-size.js';
import { parametersOf } from '../../lib/tools/call.js';
import { sourcesOf, targetOf } from '../../lib/tools/locations.js';
import { readReport, valuesIn } from '../../lib/tools/values.js';
import { tempFile, tempFolder } from '../support/fonds.js';
import { toolspec } from '../support/tools.js';

const operationOf = async (command: string, inputs?: string) =>
  (await readToolspec('t', Buffer.from(toolspec({ op: { command, inputs } })))).operations[0];

describe('values reach the shell as data', () => {
  const folder = tempFolder();
  const run = (command: string, values: string[]) =>
    execFileSync('/bin/sh', ['-c', renderCommand(parseCommand(command, new Set(['v'])), { v: values })], {
      cwd: folder,
      encoding: 'utf8',
    });
  const AWKWARD = [
    'a b',
    '$(touch x)',
    '`touch x`',
    "'; touch x; '",
    '"; touch x; "',
    '\\',
    '*',
    '-n',
    'a\nb',
    '${v}',
    'é日',
  ];

  test.each([
    'printf "<%s>" ${v}',
    'printf "<%s>" "${v}"',
    "printf '<%s>' '${v}'",
    'printf %s "$(printf "<%s>" ${v})"',
    'printf %s "`printf "<%s>" ${v}`"',
    'sh -c \'printf "<%s>" ${v}\'',
    'sh -c "printf \'<%s>\' ${v}"',
    "sh -e -c \"printf '<%s>' '${v}'\"",
    'sh -c \'printf "<%s>" "$1"\' sh ${v}',
    'sh -c "sh -c \'printf \\"<%s>\\" ${v}\'"',
    'eval printf "\'<%s>\'" ${v}',
    "# it's ${v}\nprintf '<%s>' ${v}",
    'x=$(cat <<END\n<${v}>\nEND\n); printf %s "$x"',
    'case a in a) printf "<%s>" ${v};; esac',
  ])('%s', (command) => {
    for (const value of AWKWARD) expect(run(command, [value])).toBe(`<${value}>`);
    expect(readdirSync(folder)).toEqual([]);
  });

  test('any text at all', () => {
    const text = fc.string({ unit: fc.constantFrom(...'\'"\\$`(){};&|<>#*?! \n\tab') });
    fc.assert(
      fc.property(text, (value) => run(`printf %s x\${v}"\${v}"'\${v}'`, [value]) === `x${value.repeat(3)}`),
      { numRuns: 40 },
    );
  });

  test('several values are a word each, none is no word, and other names are left to the shell', () => {
    expect(run('printf "<%s>" ${v}', ['a b', 'c'])).toBe('<a b><c>');
    expect(run('y=1; printf "<%s>" ${v} ${y}', [])).toBe('<1>');
  });

  test('where no value could be data, the toolspec or the value is refused', async () => {
    await expect(operationOf("cat <<'END'\n${p}\nEND")).rejects.toThrow(/quoted here-document/);
    await expect(operationOf('echo "${p}')).rejects.toThrow(/never closed/);
    const counting = await operationOf('echo $((${p} + 1))');
    expect(parametersOf(counting, { p: '41' }, true)).toEqual({ p: ['41'] });
    expect(() => parametersOf(counting, { p: 'a[$(id)]' }, true)).toThrow(/whole number/);
  });
});

describe('parameters', () => {
  const inputs = `<parameter name="need" required="true"/><parameter name="free" required="false"/>
    <parameter name="mode"><defaultValue>-c None</defaultValue><possibleValue>-c RLE</possibleValue></parameter>`;
  const command = 'x ${need} ${free} ${mode}';

  test('defaults, required and allowed values are enforced', async () => {
    const operation = await operationOf(command, inputs);
    expect(parametersOf(operation, { need: 'a b' }, true)).toEqual({ need: ['a b'], mode: ['-c', 'None'] });
    expect(parametersOf(operation, { need: '', mode: '-c RLE' }, false)).toEqual({ need: [''], mode: ['-c', 'RLE'] });
    expect(() => parametersOf(operation, {}, true)).toThrow('t op needs --need');
    expect(() => parametersOf(operation, { need: 'a', mode: 'x' }, true)).toThrow('only "-c RLE"');
  });

  test("through a server they cannot name an option, the server's files or a URL", async () => {
    const operation = await operationOf(command, inputs);
    for (const need of ['-o', '/tmp/x', '../x', 'a/../../x', '@list', 'text:/tmp/x', 'http://example.org/', '~/x'])
      expect(() => parametersOf(operation, { need }, false), need).toThrow(/no option, path or URL/);
    for (const need of ['-5', 'image/png', 'eng+deu', 'a; $(b) "c"', 'so...'])
      expect(parametersOf(operation, { need }, false).need).toEqual([need]);
  });
});

test("the ToMaR paper's toolspec, which fits neither schema, is read", async () => {
  const xml =
    '<tool name="f"><operations><operation name="i"><command>file -</command><inputs><stdin>true</stdin></inputs></operation></operations></tool>';
  expect((await readToolspec('f', Buffer.from(xml))).operations[0].stdin).toEqual({ required: true });
});

describe('control files', () => {
  test('comments, continued lines and any line ending keep the numbers right', () => {
    const lines = [...joinedLines('# one\r\n\r\nt a \\\r\n# between\r\n  --k="v"\rt b\nt c \\')];
    expect(lines.map(({ number }) => number)).toEqual([1, 2, 3, 6, 7]);
    expect(parseControlLine(lines[2].text).commands).toEqual([{ tool: 't', operation: 'a', values: { k: 'v' } }]);
    expect(() => parseControlLine(lines[4].text)).toThrow(/found \\/);
  });

  test('a line that is written is read back the same', () => {
    const text = fc.string({ unit: fc.constantFrom(...'"\\ \n\r#|>=-ab1é'), minLength: 1 });
    fc.assert(
      fc.property(text, text, text, (stdin, k, stdout) => {
        const line = {
          stdin,
          commands: ['t', '7z', 'u'].map((tool) => ({ tool, operation: 'a_b', values: { k, my_key: k } })),
          stdout,
        };
        expect(parseControlLine(writeControlLine(line))).toEqual(line);
      }),
    );
  });

  test('lists are split at spaces and commas, but names are not', () => {
    const folder = tempFolder();
    const [a, b, spaced] = ['a', 'b', 'c, d'].map((name) => ({ path: tempFile(name, '', folder) }));
    const machine = { folder, hdfsRoot: folder };
    for (const list of ['a b', 'a,b', 'a, b', 'hdfs:///a hdfs://node:8020/b', `file://${a.path},${b.path}`])
      expect(sourcesOf(list, machine), list).toEqual([a, b]);
    expect(sourcesOf('c, d', machine)).toEqual([spaced]);
    expect(sourcesOf('hdfs:///c, d hdfs:///../a', machine)).toEqual([spaced, a]);
    expect(sourcesOf('hdfs:///x y', { folder, hdfsRoot: 's3://b/root/' })).toEqual([{ bucket: 'b', key: 'root/x y' }]);
    expect(() => sourcesOf('hdfs:///a', { folder })).toThrow(/--hdfs-root/);
    expect(() => targetOf('https://example.org/a', machine)).toThrow(/cannot be written/);
  });
});

describe('batches', () => {
  function settle(startUp: number, perFile: number, seconds = 600, failEvery = Infinity) {
    const sizer = new BatchSizer(seconds);
    for (let files = 0, round = 0; round < 20; round++) {
      const { size } = sizer;
      sizer.measure(size, startUp + size * perFile);
      for (let count = 0; count < size; count++) if (++files % failEvery === 0) sizer.noteFailure();
    }
    return sizer.size;
  }

  test('the size follows the costs, the time limit and the rate of failure', () => {
    expect(settle(100, 50)).toBeGreaterThanOrEqual(150);
    expect(settle(100, 50)).toBeLessThanOrEqual(350);
    expect(settle(5000, 100)).toBe(1000);
    expect(settle(100, 20_000)).toBeLessThanOrEqual(15);
    expect(settle(5000, 100, 20)).toBeGreaterThan(10);
    expect(settle(5000, 100, 20)).toBeLessThanOrEqual(50);
    expect(settle(100, 2, 600, 50)).toBeLessThan(50);
  });

  test("output is shared out by the files' marks", () => {
    const marks = new BatchMarks();
    const [a, b] = [`./${marks.markOf(0)}a`, `./${marks.markOf(1)}b`];
    expect(marks.split(`head\n${b}: x\nmore\n${a}: y\n`, 2)).toEqual({
      common: 'head\n',
      shares: ['./a: y\n', './b: x\nmore\n'],
    });
    expect(marks.split(JSON.stringify([{ f: b }, { f: a }], null, 1), 2).shares).toEqual([
      '{"f":"./a"}\n',
      '{"f":"./b"}\n',
    ]);
  });
});

test('columns are picked from JSON, XML and labelled lines', async () => {
  const pick = async (output: string, key: string) => valuesIn(await readReport(output), output, key);
  expect(await pick('{"s":[{"c":"h264"},{"c":"aac"},{}]}', 's.c')).toEqual(['h264', 'aac']);
  expect(await pick('<a><b><c t="x">1</c></b><c>2</c></a>', 'b.c')).toEqual(['1']);
  expect(await pick('<a><b><c t="x">1</c></b></a>', 'c@t')).toEqual(['x']);
  expect(await pick('Pages : 3\r\nTitle: a: b\r\n', 'Title')).toEqual(['a: b']);
  expect(await pick('[no json\n', '')).toEqual(['[no json']);
});
