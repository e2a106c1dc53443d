// biome-ignore-all lint/suspicious/noTemplateCurlyInString: toolspecs write placeholders so
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { tempFolder } from '../support/fonds.js';
import { toolBench, toolspec, toolspecFolder } from '../support/tools.js';

const marks = tempFolder();
const batch = (command: string, mode = 'list') => ({ command, attributes: `fonds:batch="${mode}"` });
const toolspecs = toolspecFolder({
  t: toolspec({
    cat: 'cat ${input}',
    both: 'cat ${input} ${other}',
    names: 'printf "<%s>" ${input}',
    copy: 'cp -R ${input} ${output}',
    say: 'printf "<%s>" ${p}',
    ls: 'ls -A; : > litter',
    upper: 'tr a-z A-Z',
    first: 'head -c 1',
    fail: 'echo half; echo why >&2; exit 7',
    half: 'echo half > ${output}; exit 1',
    idle: ': ${output}',
    warn: 'echo warning >&2; cat',
    hang: `(while :; do sleep 0.05; done) & echo $! > ${marks}/\${p}; wait`,
    flood: 'yes',
    fill: 'yes > ${output}',
    spoil: 'echo spoilt > ${input}',
    env: 'env',
    flaky: `test -e ${marks}/tried || { : > ${marks}/tried; exit 1; }`,
    count: `echo \${p} >> ${marks}/count; test -e ${marks}/mended || test \${p} != b`,
    tally: `echo \${p} >> ${marks}/tally`,
    gate: `test -e ${marks}/open || { (while :; do sleep 0.05; done) & echo $! > ${marks}/gate; wait; }`,
    many: batch('grep -q poison ${input} && exit 3; grep -H . ${input}'),
    folder: batch('for f in ${input}/*; do tr a-z A-Z < "$f" > ${output}/"${f##*/}.up"; done', 'folder'),
  }),
});

/** A process that has been killed may linger unreaped where nothing reaps orphans. */
function isRunning(file: string) {
  const pid = Number(readFileSync(join(marks, file), 'utf8'));
  try {
    process.kill(pid, 0);
    return !existsSync(`/proc/${pid}`) || !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

describe("ToMaR's faults, and others", () => {
  const AWKWARD = 'a b$c\\d "e\'; touch x.txt';
  const binary = Buffer.from([0, 255, 254, 10]);
  const files = {
    'in/a': 'A',
    'in/b': 'B',
    'other/a': 'O',
    [AWKWARD]: 'odd',
    '-rf': 'dash',
    'Smörgås 日本': 'wide',
    binary,
    keep: 'only copy',
  };
  const bench = toolBench(files, toolspecs);
  const read = (name: string) => readFileSync(join(bench.folder, name), 'utf8');
  const server = createServer((request, response) =>
    response.writeHead(request.url === '/a.txt' ? 200 : 404).end('web'),
  );
  let run: Awaited<ReturnType<typeof bench.run>>;
  let results: Record<string, (typeof run.results)[number]>;

  beforeAll(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const url = `http://127.0.0.1:${server.address().port}`;
    const lines = {
      absent: 't cat --input="nowhere"',
      fail: 't fail > "out/fail"',
      failInPipe: 't fail | t upper',
      warn: '"binary" > t warn > "out/binary"',
      awkward: `t cat --input=${JSON.stringify(AWKWARD)}`,
      parameter: 't say --p="-n $HOME \\\\ `id`"',
      dash: 't cat --input="-rf"',
      sameFolder: 't both --input="in/a" --other="in/b"',
      sameName: 't cat --input="in/a other/a"',
      list: 't names --input="in/a in/b keep"',
      omitted: 't say',
      file: `t cat --input="file://${bench.folder}/in/a"`,
      hdfs: 't cat --input="hdfs:///in/b"',
      http: `t cat --input="${url}/a.txt"`,
      notFound: `t cat --input="${url}/b.txt"`,
      wide: 't cat --input="Smörgås 日本"',
      ls: 't ls',
      lsAgain: 't ls',
      half: 't half --output="out/half"',
      idle: 't idle --output="out/idle"',
      flood: 't flood',
      fill: 't fill --output="out/fill"',
      brokenPipe: 't flood | t first',
      pipe: '"in/a" > t warn | t warn | t upper > "out/piped"',
      folder: 't copy --input="in" --output="out/tree"',
      spoil: 't spoil --input="keep"',
      env: 't env',
      flaky: 't flaky',
      ontoInput: 't copy --input="keep" --output="./"',
    };
    const control = `\ufeff${Object.values(lines).join('\r\n')}\r\n\r\n# the end\r\n`;
    const limits = ['--max-output', '100000', '--max-file-size', '50000000', '--retries', '1', '-n', '5'];
    const secrets = { AWS_SECRET_ACCESS_KEY: 'secret', FONDS_TOKEN: 'secret', ANY_PASSWORD: 'secret' };
    run = await bench.run(control, [...limits, '--hdfs-root', bench.folder, '--table', 'all.csv'], secrets);
    server.close();
    results = Object.fromEntries(Object.keys(lines).map((name, index) => [name, run.results[index]]));
  });

  test('1: exit codes are kept, in a pipe too, and a failed line shows in the exit code', () => {
    expect(results.fail).toMatchObject({ ok: false, exitCode: 7, stderr: 'why\n', tries: 2 });
    expect(results.failInPipe).toMatchObject({ ok: false, exitCode: 7 });
    expect(results.brokenPipe).toMatchObject({ ok: true, stdout: 'y' });
    expect(run.code).toBe(1);
    expect(run.stderr).toMatch(/line 2: t fail ended with exit code 7/);
  });

  test('2: the time limit kills the whole process group, and the next line runs', async () => {
    const { results: timed } = await bench.run('t hang --p=child\nt say --p=next', ['--timeout', '1', '-n', '2']);
    expect(timed).toMatchObject([
      { ok: false, exitCode: null, error: expect.stringMatching(/time limit of 1 s/) },
      { stdout: '<next>' },
    ]);
    await vi.waitFor(() => expect(isRunning('child')).toBe(false), 20_000);
  });

  test('3: stderr stays out of stdout', () => {
    expect(readFileSync(join(bench.folder, 'out/binary'))).toEqual(binary);
    expect(results.warn.stderr).toBe('warning\n');
    expect(read('out/piped')).toBe('A');
  });

  test('4: names and parameters are data', () => {
    expect([results.awkward.stdout, results.dash.stdout]).toEqual(['odd', 'dash']);
    expect(results.parameter.stdout).toBe('<-n $HOME \\ `id`>');
  });

  test('5: two files of one folder, or of one name, are both staged', () => {
    expect([results.sameFolder.stdout, results.sameName.stdout]).toEqual(['AB', 'AO']);
  });

  test('6: each file of a list is given once, with its name', () => {
    expect(results.list.stdout).toBe('<./a><./b><./keep>');
  });

  test('7: what the command does not mention, or does not need, may be left out', () => {
    expect(results.omitted).toMatchObject({ ok: true, stdout: '<>' });
  });

  test('8: paths, file:, hdfs: and http: all work', () => {
    expect([results.file.stdout, results.hdfs.stdout, results.http.stdout]).toEqual(['A', 'B', 'web']);
    expect(results.notFound).toMatchObject({ ok: false, error: expect.stringMatching(/b\.txt.*404/) });
  });

  test('9: every bad line is reported by its number, before anything runs', async () => {
    const lines = [
      't say > "ran"',
      '',
      'nope x',
      't say --p="open',
      't cat',
      't say --q=1',
      't say > "ran"',
      't copy --input=keep --output=keep',
    ];
    const { code, stderr } = await bench.run(lines.join('\n'));
    expect(code).toBe(1);
    expect(stderr).toMatch(
      /line 3: .*nope.* line 4: a quote.* line 5: .*--input.* line 6: .*--q.* line 7: .*line 1.* line 8: .*replace an input/,
    );
    expect(existsSync(join(bench.folder, 'ran'))).toBe(false);
  });

  test('10: names outside ASCII shift no line out of its shard', () => {
    expect(results.wide.stdout).toBe('wide');
    expect(run.results.map(({ line }) => line)).toEqual(Object.keys(results).map((_, index) => index + 1));
  });

  test('11: a first line whose input is missing is reported', () => {
    expect(results.absent).toMatchObject({ line: 1, ok: false, error: expect.stringMatching(/no file .*nowhere/) });
  });

  test('12: each line has a clean folder, failures leave no file, and output has limits', () => {
    expect([results.ls.stdout, results.lsAgain.stdout]).toEqual(['', '']);
    expect(readdirSync(join(bench.folder, 'out')).sort()).toEqual(['binary', 'piped', 'tree']);
    expect(results.idle.error).toMatch(/did not write its output/);
    expect(results.flood.ok).toBe(false);
    expect(results.flood.error).toMatch(/more than 100000 bytes/);
    expect(results.fill.ok).toBe(false);
    expect(readdirSync(join(bench.home, 'scratch'))).toEqual([]);
  });

  test('folders go in and out, originals stay untouched, and secrets stay out', () => {
    expect(read('out/tree/b')).toBe('B');
    expect(results.spoil.ok).toBe(true);
    expect(results.ontoInput.error).toMatch(/is an input of this line/);
    expect(read('keep')).toBe('only copy');
    expect(results.env.stdout).toMatch(/PATH=/);
    expect(results.env.stdout).not.toMatch(/secret/);
  });

  test('a line is retried, and the table has a row for each', () => {
    expect(results.flaky).toMatchObject({ ok: true, tries: 2 });
    const table = read('all.csv').replaceAll('"', '').replaceAll('\r', '');
    expect(table).toMatch(/^line,input,item,ok,exit_code,.*\n1,.*nowhere,,false/);
    expect(table).toMatch(/\n28,,,true,0,/);
  });
});

test('a failed batch is split until the offending file stands alone', async () => {
  const names = Array.from({ length: 16 }, (_, index) => `f${index}`);
  const bench = toolBench(
    Object.fromEntries(names.map((name) => [name, name === 'f5' ? 'poison' : `of ${name}`])),
    toolspecs,
  );
  const lines = [
    ...names.map((name) => `t many --input=${name}`),
    ...['f1', 'f2'].map((name) => `t folder --input=${name} --output=up/`),
  ];
  const { results } = await bench.run(lines.join('\n'), ['--batch-size', '16', '-n', '18']);
  expect(results.filter(({ ok }) => !ok)).toMatchObject([{ line: 6, exitCode: 3, batch: 1 }]);
  for (const { line, stdout } of results.slice(0, 16))
    expect(stdout).toBe(line === 6 ? '' : `./f${line - 1}:of f${line - 1}\n`);
  expect(results.map((each) => each.batch)).toEqual([4, 4, 4, 4, 1, 1, 2, 2, 8, 8, 8, 8, 8, 8, 8, 8, 2, 2]);
  expect(readFileSync(join(bench.folder, 'up/f2.up'), 'utf8')).toBe('OF F2');
});

test('a resumed run does only what has not succeeded, though lines have moved', async () => {
  const bench = toolBench({}, toolspecs);
  const control = ['a', 'b', 'c', 'c'].map((name) => `t count --p=${name}\n`).join('');
  expect((await bench.run(control, ['-n', '2'])).code).toBe(1);
  writeFileSync(join(marks, 'mended'), '');
  const { code, results } = await bench.run(`t count --p=new\n${control}`, ['--resume']);
  expect([code, results.map(({ line }) => line)]).toEqual([0, [1, 2, 3, 4, 5]]);
  expect(readFileSync(join(marks, 'count'), 'utf8').split('\n')).toEqual(['a', 'b', 'c', 'c', 'new', 'b', '']);
});

test('when Fonds is killed its tools die too, and finished lines are not redone', async () => {
  const bench = toolBench({}, toolspecs);
  const control = 't tally --p=a\nt gate\nt tally --p=b';
  const child = bench.start(control, ['-n', '3']);
  await vi.waitFor(() => {
    expect(readFileSync(join(marks, 'gate'), 'utf8')).toMatch(/\d\n/);
    expect(readdirSync(join(bench.home, 'objects/results'), { recursive: true }).join()).toMatch(/journal\/\w/);
  }, 30_000);
  child.kill('SIGKILL');
  await vi.waitFor(() => expect(isRunning('gate')).toBe(false), 20_000);
  expect(readdirSync(join(bench.home, 'scratch'))).toEqual([]);
  writeFileSync(join(marks, 'open'), '');
  expect((await bench.run(control, ['--resume'])).code).toBe(0);
  expect(readFileSync(join(marks, 'tally'), 'utf8')).toBe('a\nb\n');
});

test('s3: locations are read and written, and an object that is missing fails only its line', async () => {
  const stored = new Map([['/bucket/in/a b.txt', Buffer.from('from a bucket')]]);
  const s3 = createServer(async (request, response) => {
    const key = decodeURIComponent(new URL(request.url, 'http://s3').pathname);
    if (request.method === 'PUT') stored.set(key, await buffer(request));
    const body = stored.get(key);
    if (!body) return response.writeHead(404).end();
    const etag = `"${hash('md5', body)}"`;
    response.writeHead(200, request.method === 'PUT' ? { etag } : { etag, 'content-length': body.length });
    response.end(request.method === 'GET' ? body : undefined);
  });
  await once(s3.listen(0, '127.0.0.1'), 'listening');
  const control =
    '"hdfs:///a b.txt" > t upper > "s3://bucket/out/a.txt"\nt cat --input="s3://bucket/none" > "s3://bucket/out/b"';
  const { results } = await toolBench({}, toolspecs).run(control, ['--hdfs-root', 's3://bucket/in'], {
    AWS_ENDPOINT_URL: `http://127.0.0.1:${s3.address().port}`,
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_ACCESS_KEY_ID: 'testing',
    AWS_SECRET_ACCESS_KEY: 'testing',
    AWS_REGION: 'eu-west-2',
    AWS_CONFIG_FILE: '/dev/null',
    AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
    AWS_RESPONSE_CHECKSUM_VALIDATION: 'WHEN_REQUIRED',
  });
  s3.close();
  expect(results).toMatchObject([{ ok: true }, { ok: false, error: expect.stringContaining('s3://bucket/none') }]);
  expect([...stored].slice(1).map(([key, body]) => [key, `${body}`])).toEqual([['/bucket/out/a.txt', 'FROM A BUCKET']]);
});

test('a runaway line among quick ones costs only itself', async () => {
  const lines = Array.from({ length: 60 }, (_, index) => (index === 30 ? 't flood' : `t say --p=n${index}`));
  const { results } = await toolBench({}, toolspecs).run(lines.join('\n'), ['-n', '60', '--max-output', '1000']);
  expect(results.map(({ ok, stdout }) => ok && stdout)).toEqual(lines.map((_, index) => index !== 30 && `<n${index}>`));
});
