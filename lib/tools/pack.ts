import { PassThrough } from 'node:stream';
import { openObject } from '../archive/sources.js';
import { chunksOf, ReadAhead } from '../formats/bytes.js';
import type { ToolOperation } from '../formats/toolspec/toolspec.js';
import { newId } from '../jobs/job.js';
import { getJson, missingObject, type ObjectStore, putJson } from '../ports/object-store.js';
import type { Call, Command, InputFile } from './call.js';

// Where tools cannot reach the archive, the calls of a shard travel to them as two objects: one with the bytes of all
// the inputs, and one that lists the calls.

type PackedFile = InputFile & { start: number; end: number };

interface Listing {
  bytesKey: string;
  operations: Record<string, ToolOperation>;
  calls: (Omit<Call, 'commands'> & { commands: (Omit<Command, 'operation'> & { operation: string })[] })[];
}

const listingKey = (prefix: string) => `${prefix}calls.json`;

const inputFilesOf = ({
  stdin,
  commands,
}: Pick<Listing['calls'][number] | Call, 'stdin' | 'commands'>): InputFile[] => [
  ...(stdin ? [stdin] : []),
  ...commands.flatMap(({ inputs }) =>
    Object.values(inputs).flatMap((each) => each.flatMap((input) => ('files' in input ? input.files : [input]))),
  ),
];

export class PackWriter {
  private readonly listing: Listing;
  private readonly bytes = new PassThrough();
  private readonly stored: Promise<unknown>;
  private size = 0;

  constructor(
    private readonly objects: ObjectStore,
    private readonly prefix: string,
  ) {
    this.listing = { bytesKey: `${prefix}inputs-${newId()}`, operations: {}, calls: [] };
    this.stored = objects.put(this.listing.bytesKey, this.bytes);
    this.bytes.on('error', () => {});
    this.stored.catch((error) => this.bytes.destroy(error));
  }

  /** The call's note stays behind. */
  async add(call: Call): Promise<void> {
    const commands = call.commands.map(({ operation, ...command }) => {
      const name = `${operation.tool} ${operation.name}`;
      this.listing.operations[name] = operation;
      return { ...command, operation: name };
    });
    const packed: Listing['calls'][number] = JSON.parse(JSON.stringify({ ...call, commands, note: undefined }));
    const copies = inputFilesOf(packed);
    for (const [index, file] of inputFilesOf(call).entries()) {
      const start = this.size;
      for await (const chunk of file.open()) await this.write(chunk);
      Object.assign(copies[index] as InputFile, { start, end: this.size, path: undefined });
    }
    this.listing.calls.push(packed);
  }

  async finish(): Promise<void> {
    this.bytes.end();
    await this.stored;
    await putJson(this.objects, listingKey(this.prefix), this.listing, { ifAbsent: true });
  }

  abandon(): void {
    this.bytes.destroy(new Error('The step has failed.'));
  }

  private async write(chunk: Buffer): Promise<void> {
    this.size += chunk.length;
    // A copy, since a record's buffer is used again. If the store fails, `finish` says why.
    await new Promise((written) => this.bytes.write(Buffer.from(chunk), written));
  }
}

export async function readPack(objects: ObjectStore, prefix: string): Promise<Call[]> {
  const listing = await getJson<Listing>(objects, listingKey(prefix));
  if (!listing) throw missingObject(listingKey(prefix));
  const bytes = new ReadAhead(await openObject(objects, listing.bytesKey));
  return listing.calls.map((call) => {
    for (const file of inputFilesOf(call) as PackedFile[]) file.open = () => chunksOf(bytes, file.start, file.end);
    const commands = call.commands.map((each) => ({
      ...each,
      operation: listing.operations[each.operation] as ToolOperation,
    }));
    return { ...call, commands };
  });
}
