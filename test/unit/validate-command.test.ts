import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { bagOf, earkOf, under, writeFiles, zipOf } from '../support/containers.js';
import { fonds, startFonds, tempFile, tempFolder } from '../support/fonds.js';

const sip = tempFile('sip.zip', zipOf(under('pack', earkOf())));
const badBag = tempFile('bag.zip', zipOf(under('bag', { ...bagOf({ 'a\x1b[2J': 'one' }), 'data/a\x1b[2J': 'two' })));
const linesOf = ({ stdout }) =>
  stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

describe('fonds package validate', () => {
  it('prints a line a package, goes on after a bad one, and makes no store', async () => {
    const home = join(tempFolder(), 'none');
    const paths = [badBag, join(home, 'missing'), sip];
    const result = await fonds(['package', 'validate', '--json', '--home', home, ...paths]);
    expect(linesOf(result)).toMatchObject([
      { path: badBag, valid: false, findings: [{ rule: 'BAGIT-3', level: 'error', file: 'data/a\x1b[2J' }] },
      { path: paths[1], valid: false },
      { path: sip, valid: true, kind: 'SIP', version: '2.2.0' },
    ]);
    expect([result.code, existsSync(home)]).toEqual([1, false]);
  });

  it('tells people what was and was not checked, and keeps names from the terminal', async () => {
    const run = (path: string) => fonds(['package', 'validate', '--home', tempFolder(), path]);
    const good = await run(writeFiles(join(tempFolder(), 'pack'), earkOf()));
    expect(good.code).toBe(0);
    expect(good.stdout).toMatch(
      /valid SIP 2\.2\.0 \(0 errors.*checked: .*checksums.*not checked: xsd: .*not installed/s,
    );
    expect((await run(badBag)).stdout).toContain('error BAGIT-3 data/a [2J: Its checksum');
  });

  it('validates an upload as a job, which only curators may start or read', async () => {
    const server = await startFonds();
    await server.admin.call('createCollection', { name: 'intake' });
    const args = ['package', 'validate', '--json', '--endpoint', server.url, sip, badBag];
    const env = { FONDS_TOKEN: server.token };
    const asJobs = linesOf(await fonds([...args, '-c', 'intake'], env));
    expect(asJobs.map(({ valid }) => valid)).toEqual([true, false]);
    expect(linesOf(await fonds(args, env))).toEqual(asJobs);

    const file = await server.admin.offer('intake', sip);
    const { id } = await server.admin.call('validatePackage', { collection: 'intake', file });
    const { client } = await server.signIn('stranger');
    await expect(client.call('validatePackage', { collection: 'intake', file })).rejects.toMatchObject({
      kind: 'not-found',
    });
    await expect(client.call('validationReport', { job: id })).rejects.toMatchObject({ kind: 'not-found' });
    await expect(
      server.admin.call('validatePackage', { collection: 'intake', file: { path: sip } }),
    ).rejects.toMatchObject({ kind: 'forbidden' });
  });
});
