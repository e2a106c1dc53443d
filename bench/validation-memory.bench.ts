import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bagOf, earkOf, tarOf, under, writeFiles } from '../test/support/containers.js';
import { cached } from './corpus.js';
import { FONDS, measure, report, SHARED, scratch } from './measure.js';

const payloadOf = (count: number) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, index) => [`series-${index >> 10}/correspondence-${index}.txt`, `${index}`]),
  );

/** The file is all zeros, and takes no room where files can be sparse. */
function bagWithHugeFile(folder: string): void {
  const digest = createHash('sha256');
  for (let count = 0, zeros = Buffer.alloc(1e6); count < 9000; count++) digest.update(zeros);
  writeFiles(folder, { ...bagOf({ film: '' }), 'manifest-sha256.txt': `${digest.digest('hex')} data/film\n` });
  truncateSync(join(folder, 'data/film'), 9e9);
}

/** Peak memory in validating very large packages, with the XSDs installed. */
export default async function run(): Promise<void> {
  const folder = await cached('large-packages', async (into) => {
    const payload = payloadOf(200_000);
    writeFileSync(join(into, 'sip.tar'), tarOf(under('pack', earkOf({ payload }))));
    writeFileSync(join(into, 'bag.tar'), tarOf(under('bag', bagOf(payload))));
    writeFileSync(join(into, 'xsd.tar'), tarOf(under('pack', earkOf({ payload: payloadOf(55_000) }))));
    writeFiles(join(into, 'pack'), earkOf({ payload }));
    execFileSync('python3', ['-m', 'zipfile', '-c', 'sip.zip', 'pack'], { cwd: into });
    bagWithHugeFile(join(into, 'huge'));
  });
  const home = ['--home', join(scratch, 'validation')];
  measure([...FONDS, 'reference', 'install', '--from', join(SHARED, 'data/reference/xsd'), ...home]);
  for (const [what, name] of Object.entries({
    'SIP of 200,000 files, as a folder': 'pack',
    'SIP of 200,000 files, as a tar': 'sip.tar',
    'SIP of 200,000 files, as a ZIP': 'sip.zip',
    'SIP whose METS is just small enough for its XSD': 'xsd.tar',
    'bag of 200,000 files, as a tar': 'bag.tar',
    'bag with a 9 GB file': 'huge',
  })) {
    const { megabytes, wall } = measure([...FONDS, 'package', 'validate', ...home, join(folder, name)]);
    report(what, megabytes, `MB, in ${wall.toFixed(1)} s`, 1000);
  }
}
