import type { Archive } from './archive.js';

/** What administrators set for the whole installation. */
export interface Settings {
  /** The origins of catalogues whose pages may call the API. */
  corsOrigins: string[];
  /** The hosts, each with its port unless that is the default, that webhooks may be sent to. */
  webhookHosts: string[];
  /** For how many days what is removed can be restored. */
  graceDays: number;
  /** For each user or anonymous address, in each server process. */
  requestsPerMinute: number;
}

const DEFAULTS: Settings = { corsOrigins: [], webhookHosts: [], graceDays: 30, requestsPerMinute: 6000 };
const KEY = { partition: 'settings', sort: 'installation' };

export const settingsOf = async (archive: Archive): Promise<Settings> => ({
  ...DEFAULTS,
  ...(await archive.ledger.get<Partial<Settings>>(KEY)),
});

export async function changeSettings(archive: Archive, actor: string, changes: Partial<Settings>): Promise<Settings> {
  const detail = JSON.parse(JSON.stringify(changes));
  await archive.ledger.append(actor, async () => ({
    action: 'settings.change',
    detail,
    writes: [{ ...KEY, value: { ...(await archive.ledger.get<Partial<Settings>>(KEY)), ...detail } }],
  }));
  return settingsOf(archive);
}
