import { TAR_END, tarHeader, tarPadding } from './tar.js';

/** A file to be packed, or a folder if its name ends in a slash. */
export interface Member {
  /** Exactly these bytes are stored, whatever their encoding. */
  name: Buffer;
  size: number;
  /** Milliseconds since 1970. */
  modified: number;
  stream(): AsyncIterable<Buffer> | Iterable<Buffer>;
}

export const isFolder = ({ name }: Member): boolean => name.at(-1) === 47;

/** A member's bytes, which must be as many as its header has promised. */
export async function* contentOf(member: Member): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const chunk of isFolder(member) ? [] : member.stream()) {
    size += chunk.length;
    yield chunk;
  }
  if (size !== member.size) throw new Error(`${member.name} has ${size} bytes, not the expected ${member.size}.`);
}

/** An uncompressed tar file. The same members always give the same bytes. `placed` learns where each begins. */
export async function* writeTar<M extends Member>(
  members: AsyncIterable<M> | Iterable<M>,
  placed?: (member: M, header: number, content: number) => unknown,
): AsyncGenerator<Buffer> {
  let offset = 0;
  for await (const member of members) {
    const { name, size, modified } = member;
    const folder = isFolder(member);
    const header = tarHeader({ name: folder ? name.subarray(0, -1) : name, size, modified, folder });
    const padding = tarPadding(size);
    await placed?.(member, offset, offset + header.length);
    yield header;
    yield* contentOf(member);
    yield padding;
    offset += header.length + size + padding.length;
  }
  yield TAR_END;
}
