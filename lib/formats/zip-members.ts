import { crc32 } from 'node:zlib';
import { BUFFER_LIMIT } from './bytes.js';
import { contentOf, type Member } from './tar-writer.js';
import { type ZipRecord, ZipWriter } from './zip-writer.js';

/** An uncompressed ZIP file whose names keep their bytes. A large member is read twice: first for its checksum. */
export async function* writeZip(members: AsyncIterable<Member> | Iterable<Member>): AsyncGenerator<Buffer> {
  const writer = new ZipWriter();
  const batches: ZipRecord[][] = [[]];
  for await (const member of members) {
    const { size } = member;
    const held: Buffer[] | undefined = size <= BUFFER_LIMIT ? [] : undefined;
    let crc = 0;
    for await (const chunk of contentOf(member)) {
      if (chunk.length > 0) crc = crc32(chunk, crc);
      held?.push(chunk);
    }
    const [name, date] = [member.name.toString('latin1'), new Date(member.modified).toISOString()];
    const record = yield* writer.known({ name, encoding: 'latin1', date, size, crc }, held ?? contentOf(member));
    if (batches.at(-1)?.push(record) === 1000) batches.push([]);
  }
  yield* writer.directory(batches);
}
