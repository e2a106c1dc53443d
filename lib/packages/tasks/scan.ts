import { FondsError } from '../../errors.js';
import type { BlockShard } from '../lists.js';
import { isFolder } from '../names.js';
import { Refused } from '../records.js';
import type { ToolChoice } from '../settings.js';
import { packageSettings } from '../settings.js';
import { counted } from '../task.js';
import { callsOf, causeOf, toolTask } from '../tool-task.js';
import { extract } from './extract.js';

/** ClamAV's convention, which other scanners follow. */
const INFECTED = 1;
const SHOWN = 100;

interface Scanned {
  clean: number;
  infected: Refused['findings'];
  tool?: string;
}

export const scan = toolTask<BlockShard & { scanner: ToolChoice }, string, Scanned, undefined>({
  name: 'scan',
  summary: 'Scan every file for viruses, if the collection has a scanner',
  after: ['extract'],
  event: 'virus check',
  async *plan(work) {
    const { scanner } = packageSettings(work.collection);
    if (scanner) for await (const shard of work.shards(work.outputOf(extract).list, 1)) yield { ...shard, scanner };
  },
  async feed(work, { blocks, scanner }, add) {
    const call = await callsOf(work, scanner);
    for await (const entry of work.entries(blocks)) if (!isFolder(entry)) await add(call(entry, entry.path));
  },
  async collect(_, __, results) {
    const scanned: Scanned = { clean: 0, infected: [] };
    for await (const result of results) {
      scanned.tool = result.tool;
      if (result.ok) scanned.clean++;
      else if (result.exitCode !== INFECTED)
        throw new FondsError('unavailable', `${result.note} could not be scanned for viruses: ${causeOf(result)}`);
      else if (scanned.infected.length < SHOWN) {
        const message =
          `The virus scanner found it infected. ${result.stdout.replace(/\s+/g, ' ').slice(0, 300)}`.trim();
        scanned.infected.push({ rule: 'FONDS-VIRUS', file: result.note, message });
      }
    }
    return scanned;
  },
  async finish(work, parts) {
    const all: Scanned = { clean: 0, infected: [] };
    for await (const { clean, infected, tool } of parts) {
      all.clean += clean;
      all.infected.push(...infected);
      all.tool ??= tool;
    }
    if (all.infected.length > 0) throw new Refused(all.infected.slice(0, SHOWN));
    if (!all.tool && !packageSettings(work.collection).scanner)
      return { outcome: 'skipped', detail: 'No virus scanner is configured, so the files were not scanned.' };
    const { files } = work.outputOf(extract);
    if (all.clean !== files)
      throw new FondsError('unavailable', `Only ${all.clean} of ${files} files were scanned for viruses.`);
    return { detail: `Found no virus in ${counted(files, 'file')}.`, tools: [all.tool ?? ''] };
  },
});
