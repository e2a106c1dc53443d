import type { PremisAgent, PremisEvent } from '../formats/premis-writer.js';
import { VERSION } from '../version.js';
import { urnOf } from './names.js';
import type { PackageRecord } from './records.js';

export const FONDS: PremisAgent = { type: 'software', name: 'Fonds', version: VERSION };

export const person = (name: string): PremisAgent => ({ type: 'person', name });

export const software = (name: string): PremisAgent => ({ type: 'software', name });

/** What has happened to a package as a whole, in order. */
export function eventsOf({ id, tasks, versions, released, depositor }: PackageRecord): PremisEvent[] {
  const event = (name: string, type: string, time: string, outcome: string, detail: string, agents: PremisAgent[]) => ({
    id: `${id}/${name}`,
    type,
    time,
    outcome,
    detail,
    agents: [FONDS, ...agents],
    objects: [{ id: urnOf(id) }],
  });
  const events = tasks.flatMap(({ task, event: type, time, outcome, detail, tools = [] }, index) => {
    const agents = [...tools.map(software), ...(index === 0 ? [person(depositor)] : [])];
    return type ? event(task, type, time, outcome === 'skipped' ? 'not performed' : outcome, detail, agents) : [];
  });
  for (const { number, time, by, note, changed = [] } of versions.slice(1)) {
    const detail = `Version ${number} corrects ${changed.join(', ')}.${note ? ` ${note}` : ''}`;
    events.push(event(`version-${number}`, 'metadata modification', time, 'success', detail, [person(by)]));
  }
  if (released)
    events.push(
      event('release', 'policy assignment', released.time, 'success', 'Released to readers.', [person(released.by)]),
    );
  return events.sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
}
