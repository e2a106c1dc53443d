import { collect } from '../formats/streams.js';
import { type Row, type RowKey, type RowStore, updateRow } from '../ports/row-store.js';
import type { Queue } from '../ports/runner.js';
import type { JobRecord } from './job.js';

interface Tenant {
  /** When a job of this tenant was last started. */
  served: number;
  /** False once its line was seen empty, so that scheduling passes it over. */
  waiting: boolean;
}

const tenantKey = (queue: Queue, owner: string): RowKey => ({ partition: `tenants|${queue}`, sort: owner });
const lineOf = (queue: Queue, owner: string) => `line|${queue}|${owner}`;

/** The waiting jobs of one queue: a line for each tenant, served in turn. */
export class WaitingLines {
  constructor(
    private readonly rows: RowStore,
    private readonly queue: Queue,
  ) {}

  async add({ id, owner }: JobRecord): Promise<void> {
    await this.rows.put({ partition: lineOf(this.queue, owner), sort: id }, true);
    // Always written: the new version stops `next` from marking the tenant idle on an older view of its line.
    await updateRow<Tenant>(this.rows, tenantKey(this.queue, owner), (tenant) => ({
      served: tenant?.served ?? 0,
      waiting: true,
    }));
  }

  async remove({ job, owner, version }: Waiting): Promise<void> {
    await this.rows.delete({ partition: lineOf(this.queue, owner), sort: job }, { ifVersion: version });
  }

  async markServed(owner: string): Promise<void> {
    const served = performance.timeOrigin + performance.now();
    await updateRow<Tenant>(this.rows, tenantKey(this.queue, owner), (tenant) => tenant && { ...tenant, served });
  }

  /** The oldest job of the tenant that was served longest ago. */
  async next(): Promise<Waiting | undefined> {
    for (const { sort: owner, value, version } of await this.waitingTenants()) {
      const [first] = await collect(this.rows.scan(lineOf(this.queue, owner), { limit: 1 }));
      if (first) return { job: first.sort, owner, version: first.version };
      await this.rows.put(tenantKey(this.queue, owner), { ...value, waiting: false }, { ifVersion: version });
    }
    return undefined;
  }

  /** 1 for the job that starts next, if no other is submitted. Counted up to about a thousand a tenant. */
  async positionOf({ id, owner }: JobRecord): Promise<number> {
    const count = async (tenant: string, range: object) =>
      (await collect(this.rows.scan(lineOf(this.queue, tenant), range))).length;
    const ahead = await count(owner, { to: id, limit: 1000 });
    const tenants = await this.waitingTenants();
    const turn = tenants.findIndex(({ sort }) => sort === owner);
    const others = tenants.map(({ sort }, index) => {
      const limit = ahead + (index < turn ? 1 : 0);
      return sort === owner || limit === 0 ? 0 : count(sort, { limit });
    });
    return (await Promise.all(others)).reduce((sum, jobs) => sum + jobs, ahead + 1);
  }

  private async waitingTenants(): Promise<Row<Tenant>[]> {
    const tenants = await collect(this.rows.scan<Tenant>(`tenants|${this.queue}`));
    return tenants.filter(({ value }) => value.waiting).sort((a, b) => a.value.served - b.value.served);
  }
}

export interface Waiting {
  job: string;
  owner: string;
  version: string;
}
