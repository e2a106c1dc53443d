import { FondsError } from '../../errors.js';
import { compareText } from '../../formats/streams.js';
import { saveList, writeList } from '../lists.js';
import type { Entry } from '../payload.js';
import { isFormatAmong } from '../settings.js';
import { counted, task } from '../task.js';
import { type Migration, migrate } from './migrate.js';

export interface CheckedMigrations {
  /** The list of each representation that has a file, in order of path. */
  lists: [name: string, list: string][];
  /** The list of every attempt. */
  attempts: string;
}

export const checkMigrations = task<CheckedMigrations>({
  name: 'check-migrations',
  summary: 'Check that each copy was made, in the format that its rule asks for',
  after: ['migrate'],
  event: 'migration',
  async run(work) {
    const { list, rules } = work.outputOf(migrate);
    const copies = new Map<string, Entry[]>();
    const attempts = work.newList<Migration>();
    const tools = new Set<string>();
    let [made, failed] = [0, 0];
    for await (const migration of work.entries<Migration>(list)) {
      const { rule: name, source, copy } = migration;
      const { to, required } = rules.find((rule) => rule.name === name) ?? {};
      if (copy && to && !isFormatAmong(to, copy))
        migration.failure = `it gave ${copy.format?.puid ?? copy.mime}, not ${to.join(' or ')}`;
      tools.add(migration.tool);
      if (copy && !migration.failure) {
        if (!copies.get(name)?.push(copy)) copies.set(name, [copy]);
        made++;
      } else {
        const cause = `the rule ${name} made no copy: ${migration.failure}`;
        if (required) throw new FondsError('conflict', `${work.record.delivery.name}/${source.path}: ${cause}`);
        work.report('skipped', source.path, cause);
        failed++;
      }
      await attempts.add(migration);
    }
    const output: CheckedMigrations = {
      lists: [],
      attempts: await saveList(work.objects, work.prefix, await attempts.close()),
    };
    for (const [name, entries] of copies) {
      entries.sort((a, b) => compareText(a.path, b.path));
      output.lists.push([name, await writeList(work.objects, work.prefix, entries)]);
    }
    if (made + failed === 0) return { outcome: 'skipped', detail: 'No file was migrated.', output };
    const detail = `Made ${counted(made, 'copy', 'copies')} in another format; ${failed} could not be made.`;
    return { outcome: failed > 0 ? 'warning' : 'success', detail, tools: [...tools].slice(0, 20), output };
  },
});
