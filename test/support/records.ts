import { buffer } from 'node:stream/consumers';
import { type ByteSource, bufferSource } from '../../lib/formats/bytes.js';
import { readArchive } from '../../lib/formats/records/reader.js';

/** All records of a file with their blocks, the damage reported, and the seekable copies made. */
export async function readAll(file: Buffer) {
  const damage: { offset: number; cause: string }[] = [];
  const copies = new Map<string, ByteSource>();
  const records = [];
  const scratch = async (_: string, bytes: AsyncIterable<Buffer>) => bufferSource(await buffer(bytes));
  const keepCopy = async (name: string, bytes: AsyncIterable<Buffer>) =>
    copies.set(name, await scratch(name, bytes)).get(name);
  for await (const { head, block, ...place } of readArchive(bufferSource(file), {
    report: (offset, cause) => damage.push({ offset, cause }),
    scratch,
    keepCopy,
  })) {
    const chunks = [];
    for await (const chunk of block.stream()) chunks.push(Buffer.from(chunk));
    records.push({ ...place, type: head.type, url: head.url, fields: head.fields, block: Buffer.concat(chunks) });
  }
  return { records, damage, copies };
}
