import { createHash } from 'node:crypto';
import type { JobContext } from '../archive/registry.js';
import { collect } from '../formats/streams.js';
import type { Shard, Stage } from '../jobs/stage.js';
import { datasetsNamed } from './catalogue.js';
import { totals } from './counter.js';
import { type DeriveParams, type Pieces, scratchOf } from './pass.js';
import { MemberWriter } from './row-writer.js';

export interface DatasetFile {
  dataset: string;
  name: string;
  rows: number;
  size: number;
  sha256: string;
}

export interface DeriveResult {
  files: DatasetFile[];
}

type Context = JobContext<DeriveParams>;

interface FileShard extends Shard {
  dataset: string;
  pieces: Pieces[string];
}

async function writeFile(context: Context, { dataset: id, pieces }: FileShard): Promise<DatasetFile[]> {
  const { objects } = context.archive;
  const [dataset] = datasetsNamed([id]);
  if (!dataset) return [];
  const file: DatasetFile = { dataset: id, name: `${id}.csv.gz`, rows: pieces.rows, size: 0, sha256: '' };
  const floor = dataset.countAbove?.(context.params.options);
  const writer = new MemberWriter();
  writer.writeRow(dataset.columns.map(({ name }) => name));

  async function* members() {
    for await (const [line, count] of floor === undefined ? [] : totals(scratchOf(context), pieces.keys, floor)) {
      writer.write(`${line.slice(0, -1)},${count}\n`);
      file.rows++;
      if (writer.members.length > 0) yield* writer.members.splice(0);
    }
    writer.close();
    yield* writer.members;
    for (const key of floor === undefined ? pieces.keys : []) yield* objects.stream(key);
  }
  const hash = createHash('sha256');
  async function* measured() {
    for await (const bytes of members()) {
      hash.update(bytes);
      file.size += bytes.length;
      context.progress(file.size);
      yield bytes;
    }
  }
  await objects.put(context.resultKey(file.name), measured());
  return [{ ...file, sha256: hash.digest('hex') }];
}

/** The last stage of making datasets: joins what the shards stored into one file each. */
export function assembleStage(
  piecesOf: (context: Context) => Promise<Pieces>,
): Stage<Context, FileShard, DatasetFile[], DeriveResult> {
  return {
    name: 'assemble',
    async *plan(context) {
      const all = await piecesOf(context);
      for (const { id } of datasetsNamed(context.params.datasets)) {
        const pieces = all[id] ?? { keys: [], rows: 0, bytes: 0 };
        yield { dataset: id, pieces, weight: pieces.bytes + 1 };
      }
    },
    map: writeFile,
    reduce: async (_, parts) => ({ files: (await collect(parts)).flat() }),
  };
}
