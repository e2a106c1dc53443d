import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { parseControlLine } from '../../lib/formats/toolspec/control-file.js';
import { fonds, sharedData, tempFolder } from '../support/fonds.js';
import { toolBench } from '../support/tools.js';
import { response, warcGz } from '../support/warc.js';

function unpacked(archive: string) {
  const folder = tempFolder();
  execFileSync('tar', ['xf', sharedData(archive), '-C', folder]);
  return folder;
}

const jsonLines = (text: string) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const TOMAR = sharedData('tomar/toolspecs');

test('all 83 public toolspecs load', async () => {
  const folder = unpacked('tomar/scape-toolspecs.tar.xz');
  cpSync(TOMAR, folder, { recursive: true });
  const { code, stderr, json } = await fonds(['tool', 'list', '--toolspecs', folder, '--json']);
  expect([code, stderr, json().length]).toEqual([0, '', 83]);
  expect(json().flatMap(({ operations }) => operations)).toHaveLength(89);
});

describe("control lines agree with ToMaR's parser", () => {
  const line = (values = {}, more = {}, tool = 't', operation = 'a') => ({
    commands: [{ tool, operation, values }],
    ...more,
  });
  /** Where ToMaR loses something in silence. */
  const LOSSES = {
    't a --k="never closed': 'error',
    't a --k=dir/file --j="lost"': line({ k: 'dir/file', j: 'lost' }),
    't my_action --k="v"': line({ k: 'v' }, {}, 't', 'my_action'),
    't a extra --k="v"': 'error',
    't a > "o" | u b': 'error',
    't a < "in"': line({}, { stdin: 'in' }),
    't a > out/x.txt': line({}, { stdout: 'out/x.txt' }),
    't a --k="v" \\': 'error',
  };
  /** The published dialect has comments and empty lines, which hold nothing to run. */
  const NOTHING = ['#one file per record', ''];
  const cases = jsonLines(readFileSync(sharedData('tomar/control-lines.jsonl'), 'utf8'));

  test('there are 42', () => expect(cases).toHaveLength(42));
  test.each(cases)('$line', ({ line: text, error, stdin, commands, stdout }) => {
    const expected = LOSSES[text] ?? (error ? 'error' : undefined);
    if (NOTHING.includes(text)) expect(parseControlLine(text)).toBeUndefined();
    else if (expected === 'error') expect(() => parseControlLine(text)).toThrow();
    else {
      const read = commands.map(({ tool, action, args }) => ({ tool, operation: action, values: args }));
      expect(parseControlLine(text)).toEqual(
        expected ?? { stdin: stdin ?? undefined, commands: read, stdout: stdout ?? undefined },
      );
    }
  });
});

test("the six examples of ToMaR's README run with file and ps2pdf", async () => {
  const bench = toolBench({ 'user/you/input.ps': readFileSync(sharedData('tomar/ps2pdf-input.ps')) }, TOMAR);
  const at = (name: string) => `"hdfs:///user/you/${name}"`;
  const control = [
    `file identify --input=${at('input.ps')}`,
    `${at('input.ps')} > file identify-stdin`,
    `ps2pdf convert --input=${at('input.ps')} --output=${at('by-path.pdf')}`,
    `${at('input.ps')} > ps2pdf convert-streamed > ${at('streamed.pdf')}`,
    `${at('input.ps')} > ps2pdf convert-streamed | file identify-stdin > ${at('once.txt')}`,
    `${at('input.ps')} > ps2pdf convert-streamed | file identify-stdin | file identify-stdin > ${at('twice.txt')}`,
  ];
  const { code, stderr, results } = await bench.run(control.join('\n'), ['--hdfs-root', bench.folder]);
  expect(code, stderr).toBe(0);
  const read = (name: string) => readFileSync(join(bench.folder, 'user/you', name), 'latin1');
  for (const { stdout } of results.slice(0, 2)) expect(stdout).toMatch(/^PostScript document/);
  for (const name of ['by-path.pdf', 'streamed.pdf']) expect(read(name)).toMatch(/^%PDF-.*%%EOF\s*$/s);
  expect([read('once.txt'), read('twice.txt')]).toEqual([expect.stringMatching(/^PDF document/), 'ASCII text\n']);
});

test('at least 99% of the PRONOM skeletons are identified', async () => {
  const home = ['--home', tempFolder()];
  for (const from of ['reference/pronom/container-signature-20260119.xml', 'formats/DROID_SignatureFile_V118.xml.gz'])
    expect((await fonds(['reference', 'install', '--from', sharedData(from), ...home])).code).toBe(0);
  const { stdout } = await fonds(['identify', unpacked('formats/pronom-skeletons-v118.tar.xz'), '--json', ...home]);
  const found = jsonLines(stdout);
  const wrong = found.filter(({ path, puid }) => !basename(path).startsWith(`${puid?.replace('/', '-')}-`));
  console.log(`${found.length - wrong.length} of ${found.length} skeletons identified`);
  expect(found).toHaveLength(2447);
  expect(wrong.length / found.length).toBeLessThanOrEqual(0.01);
});

describe('with the signatures installed', () => {
  const home = ['--home', tempFolder(), '--json'];
  const samples = unpacked('formats/samples.tar.xz');
  let paths: string[];
  const sample = (name: string) => paths.find((path) => basename(path) === name);

  beforeAll(async () => {
    expect((await fonds(['reference', 'install', '--from', sharedData('reference/pronom'), ...home])).code).toBe(0);
    paths = execFileSync('find', [samples, '-type', 'f'], { encoding: 'utf8' }).trim().split('\n');
  });

  test('real documents are told apart by what their containers hold', async () => {
    const expected = {
      'lorem-ipsum.doc': 'fmt/40',
      'lorem-ipsum.docx': 'fmt/412',
      'Reviews.xls': 'fmt/61',
      'ecdl+paris2001.ppt': 'fmt/126',
      'LibreOfficeWriter_odt_1.3.odt': 'fmt/1756',
      'simple-PDFA-1a.pdf': 'fmt/95',
      'lorem-ipsum.txt': 'x-fmt/111',
    };
    const found = jsonLines((await fonds(['identify', ...Object.keys(expected).map(sample), ...home])).stdout);
    expect(Object.fromEntries(found.map(({ path, puid }) => [basename(path), puid]))).toEqual(expected);
  });

  test("the ToMaR paper's experiment is one command: an ARC crawl, characterised in batches and profiled", async () => {
    const crawl = sharedData('web/aut/example.arc.gz');
    const { code, stderr, json } = await fonds([
      'profile',
      '-c',
      'crawl',
      '--tool',
      'exiftool',
      '--save-fields',
      crawl,
      ...home,
    ]);
    expect(code, stderr).toBe(0);
    const { files, formats, validity } = json();
    const search = (await fonds(['search', '-c', 'crawl', '*', '--facet', 'puid', ...home])).json();
    expect([files, search.total]).toEqual([299, 299]);
    expect(formats).toContainEqual(
      expect.objectContaining({ mime: 'image/gif', puid: 'fmt/4', version: '89a', files: 29 }),
    );
    expect(search.facets.puid).toContainEqual({ value: 'fmt/4', count: 29 });
    expect(validity.find(({ label }) => label === 'readable').files).toBeGreaterThan(280);
  });

  test('the built-in toolspecs work with the real programs, and refuse what they cannot read', async () => {
    const bench = toolBench({ 'list.png': `${sample('lorem-ipsum.im.png')}\n` }, TOMAR);
    execFileSync('ffmpeg', ['-loglevel', 'error', '-f', 'lavfi', '-i', 'sine=duration=1', join(bench.folder, 'a.wav')]);
    const on = (name: string) => `--input=${JSON.stringify(sample(name))}`;
    const control = [
      `ghostscript pdfa ${on('lorem-ipsum.oo3.2.export.pdf')} --output="100%d.pdf"`,
      `imagemagick tiff ${on('lorem-ipsum.im.jpg')} --output="a[0].tif"`,
      'ffprobe probe --input=a.wav',
      `exiftool characterise ${on('balloon.jp2')}`,
      `ghostscript pdfa ${on('simple-open-password.pdf')} --output=locked.pdf`,
      `ghostscript pdfa ${on('lorem-ipsum.im.png')} --output=picture.pdf`,
      'tesseract ocr --input=list.png',
      'imagemagick tiff --input=list.png --output=list.tif',
    ];
    const { results } = await bench.run(control.join('\n'));
    expect(
      results.map(({ ok }) => ok),
      JSON.stringify(results),
    ).toEqual([true, true, true, true, false, false, false, false]);
    expect(existsSync(join(bench.folder, 'locked.pdf'))).toBe(false);
    expect(results[0].tool).toMatch(/^ghostscript \d+\.\d+/);
    expect(JSON.parse(results[2].stdout).streams[0].codec_name).toBe('pcm_s16le');
    expect(JSON.parse(results[3].stdout).MIMEType).toBe('image/jp2');
    const made = jsonLines(
      (await fonds(['identify', ...['100%d.pdf', 'a[0].tif'].map((name) => join(bench.folder, name)), ...home])).stdout,
    );
    expect(made).toMatchObject([{ puid: 'fmt/477' }, { mime: 'image/tiff' }]);
  });

  test("file runs over items, and Tesseract's text becomes searchable", async () => {
    const page = '/Helvetica findfont 30 scalefont setfont 20 40 moveto (Harbour commissioners) show showpage';
    const picture = execFileSync('gs', ['-q', '-sDEVICE=pnggray', '-r144', '-g900x200', '-o', '-', '-c', page]);
    const bench = toolBench(
      { 'a.warc.gz': warcGz(response('http://a.example/scan', picture, { type: 'image/png' })) },
      TOMAR,
    );
    await fonds(['ingest', '-c', 'scans', bench.folder, ...home]);
    const apply = async (...args: string[]) => (await fonds(['tool', 'apply', ...args, '-c', 'scans', ...home])).json();
    expect((await apply('file', 'identify')).stdout).toMatch(/^PNG image data, 900 x 200/);
    expect((await apply('file', 'mime')).stdout).toBe('./scan: image/png\n');
    expect((await apply('tesseract', '--save-text')).tool).toMatch(/^tesseract \d/);
    expect((await fonds(['search', '-c', 'scans', 'commissioners', ...home])).json().total).toBe(1);
  });
});
