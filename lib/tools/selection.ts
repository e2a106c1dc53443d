import querystring from 'node:querystring';
import type { Content } from '../archive/content.js';
import type { Item } from '../archive/item.js';
import { type ItemShard, planItems, visitItems } from '../archive/item-shards.js';
import { jobView } from '../archive/job-access.js';
import type { JobContext } from '../archive/registry.js';
import { View } from '../archive/view.js';
import { collect } from '../formats/streams.js';
import { pathOf } from '../formats/url.js';
import { and, type Query } from '../ports/query.js';
import type { InputFile } from './call.js';

/** The items of a shard are dealt into `lanes` by their ids, and this is one of them. */
export interface LaneShard extends ItemShard {
  lane: number;
  lanes: number;
}

async function narrowedView(context: JobContext<unknown>, query: Query): Promise<View> {
  const { archive, principal, collection, role, sources } = await jobView(context);
  const narrowed = sources.map((source) => ({ ...source, selected: and([source.selected, query]) }));
  return new View(archive, principal, collection, role, narrowed);
}

/** Tools take far longer than reading does, so even a small collection is spread over all the workers. */
export async function* planSelection(context: JobContext<unknown>): AsyncGenerator<LaneShard> {
  const shards = await collect(planItems(await jobView(context)));
  const lanes = Math.max(1, Math.floor(Math.min(context.archive.host.parallelism, 16) / shards.length));
  for (const shard of shards) for (let lane = 0; lane < lanes; lane++) yield { ...shard, lane, lanes };
}

export const fileNameOf = ({ url }: Item): string =>
  querystring.unescape(pathOf(url).split('/').at(-1) ?? '') || 'index';

/** Gives each selected item of a shard as a file with its decoded body. */
export async function visitSelection(
  context: JobContext<unknown>,
  query: Query,
  shard: LaneShard,
  visit: (file: InputFile & { id: string }, content: Content) => Promise<void>,
): Promise<void> {
  await visitItems(context, await narrowedView(context, query), shard, {
    wants: ({ id }) => Buffer.from(id).reduce((sum, byte) => sum + byte, 0) % shard.lanes === shard.lane,
    async visit(content, report) {
      const { item } = content;
      const body = await content.body();
      await visit({ id: `${item.collection}/${item.id}`, name: fileNameOf(item), open: () => body.stream() }, content);
      const fault = await content.fault();
      if (fault) report('damaged', fault);
    },
  });
}
