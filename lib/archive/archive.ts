import { FondsError } from '../errors.js';
import { JobManager } from '../jobs/manager.js';
import { Steps } from '../jobs/steps.js';
import type { Host } from '../ports/host.js';
import { getJson, type ObjectStore, putJson } from '../ports/object-store.js';
import type { RowStore } from '../ports/row-store.js';
import { Ledger } from './ledger.js';
import type { Registry } from './registry.js';
import { queueWebhook } from './webhooks.js';

/** Raised by any change to what is stored that older code would misread. */
export const FORMAT_VERSION = 1;
const FORMAT_KEY = 'archive/format.json';

/** One institution's or person's holdings, on some host. Features are functions over it. */
export class Archive {
  readonly objects: ObjectStore;
  readonly rows: RowStore;
  readonly ledger: Ledger;
  readonly jobs: JobManager;
  readonly steps: Steps<{ archive: Archive }>;

  /** For workers, whose job shows that the store has been opened. Everything else uses `open`. */
  constructor(
    readonly host: Host,
    readonly registry: Registry,
  ) {
    this.objects = host.objects;
    this.rows = host.rows;
    this.ledger = new Ledger(host);
    this.jobs = new JobManager(host, registry.jobTypes, (job) => queueWebhook(this, job));
    this.steps = new Steps(host, registry.jobTypes, { archive: this });
  }

  /** Refuses a store that is newer than this code, and applies any logged change that a crash kept from the rows. */
  static async open(host: Host, registry: Registry): Promise<Archive> {
    const format = await getJson<{ version: number }>(host.objects, FORMAT_KEY);
    if (!format) await putJson(host.objects, FORMAT_KEY, { version: FORMAT_VERSION }, { ifAbsent: true });
    else if (format.version > FORMAT_VERSION) {
      throw new FondsError(
        'conflict',
        `The store has format ${format.version}, and this Fonds reads up to format ${FORMAT_VERSION}. Upgrade Fonds.`,
      );
    }
    const archive = new Archive(host, registry);
    await archive.ledger.catchUp();
    return archive;
  }
}
