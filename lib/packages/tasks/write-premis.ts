import { type PremisEvent, type PremisObject, writePremis as premis } from '../../formats/premis-writer.js';
import { compareText } from '../../formats/streams.js';
import { eventsOf, FONDS, software } from '../history.js';
import { fileId, fileUrl, isFolder, SUBMISSION, urnOf } from '../names.js';
import type { Placed } from '../payload.js';
import { task } from '../task.js';
import { outputIn, type Work } from '../work.js';
import { checkMigrations } from './check-migrations.js';
import { extractedWeight } from './extract.js';
import { identify } from './identify.js';
import type { Migration } from './migrate.js';

export interface Provenance {
  package: Placed;
  /** In the order of their keys in a listing. The path of `premis` is from the representation's folder. */
  representations: { name: string; list: string; premis: Placed }[];
}

const PATH = 'metadata/preservation/premis.xml';

async function* objectsOf(work: Work, list: string): AsyncGenerator<PremisObject> {
  const { id } = work.record;
  for await (const entry of work.entries(list)) {
    const source = entry.source && fileUrl(id, SUBMISSION, entry.source);
    if (!isFolder(entry)) yield { id: fileUrl(id, entry.representation, entry), name: entry.path, file: entry, source };
  }
}

/** A copy's event is with the copy, and that of a failure with the original. */
async function* migrationsIn(work: Work, representation: string): AsyncGenerator<PremisEvent> {
  const { id } = work.record;
  const attempts = outputIn(work.record, checkMigrations)?.attempts;
  for await (const { rule, source, copy, failure, time, tool } of work.entries<Migration>(attempts ?? [])) {
    if (representation !== (failure ? SUBMISSION : rule)) continue;
    const objects: PremisEvent['objects'] = [{ id: fileUrl(id, SUBMISSION, source), role: 'source' }];
    if (copy && !failure) objects.push({ id: fileUrl(id, rule, copy), role: 'outcome' });
    yield {
      id: `${id}/migration-${fileId(id, rule, source.path)}`,
      type: 'migration',
      time,
      outcome: failure ? 'failure' : 'success',
      detail: `Applied the rule ${rule}${failure ? `: ${failure}` : '.'}`,
      agents: [FONDS, software(tool)],
      objects,
    };
  }
}

export const writePremis = task<Provenance>({
  name: 'write-premis',
  summary: 'Record each file, and what was done to the package, in PREMIS',
  // A curator may go on without the migrations.
  after: ['check-migrations', 'migrate', 'identify'],
  weight: extractedWeight,
  async run(work) {
    const { record } = work;
    const lists = [
      [SUBMISSION, work.outputOf(identify).list] as const,
      ...(outputIn(record, checkMigrations)?.lists ?? []),
    ];
    const representations: Provenance['representations'] = [];
    for (const [name, list] of lists.sort(([a], [b]) => compareText(`${a}/`, `${b}/`)))
      representations.push({
        name,
        list,
        premis: await work.save(PATH, premis(objectsOf(work, list), migrationsIn(work, name))),
      });
    const events = eventsOf(record);
    const own = await work.save(PATH, premis([{ id: urnOf(record.id), name: record.delivery.name }], events));
    return { detail: `Recorded ${events.length} events.`, output: { package: own, representations } };
  },
});
