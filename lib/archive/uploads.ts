import { FondsError } from '../errors.js';
import { shortHash } from '../formats/digest.js';
import { newId } from '../jobs/job.js';
import { deleteAll } from '../ports/object-store.js';
import type { Archive } from './archive.js';
import { type Input, PART_SIZE } from './sources.js';
import type { View } from './view.js';

export interface Upload {
  id: string;
  collection: string;
  user: string;
  name: string;
  size: number;
  sha256?: string;
  expires: string;
}

const UPLOADS = 'uploads';
const LIFETIME = 14 * 86_400_000;

/** No collection is named `_uploads`, so these objects are never taken for files put into staging. */
export const uploadsPrefix = (collection: string): string => `staging/_uploads/${collection}/`;
const partsPrefix = ({ collection, id }: Upload) => `${uploadsPrefix(collection)}${id}/`;
const keyOf = (id: string) => ({ partition: UPLOADS, sort: id });
const expiryKey = ({ expires, id }: Upload) => ({ partition: 'uploads-expiring', sort: `${expires} ${id}` });

export const partCount = ({ size }: Upload): number => Math.ceil(size / PART_SIZE);

/** With a SHA-256, the same user's upload of the same file is the same upload, and goes on where it stopped. */
export async function beginUpload(
  { archive, name: collection, principal }: View,
  file: Pick<Upload, 'name' | 'size' | 'sha256'>,
): Promise<Upload> {
  const user = principal.user ?? '';
  const id = file.sha256
    ? shortHash(JSON.stringify([collection, user, file.name, file.size, file.sha256]), 32)
    : newId();
  const upload: Upload = { ...file, id, collection, user, expires: new Date(Date.now() + LIFETIME).toISOString() };
  await archive.rows.batch([keyOf(id), expiryKey(upload)].map((key) => ({ ...key, value: upload })));
  return upload;
}

export async function requireUpload({ archive, name, principal }: View, id: string): Promise<Upload> {
  const upload = /^\w{1,64}$/.test(id) ? (await archive.rows.get<Upload>(keyOf(id)))?.value : undefined;
  if (upload?.collection !== name || upload.user !== principal.user)
    throw new FondsError('not-found', 'There is no such upload.', 'upload');
  return upload;
}

export async function putPart(archive: Archive, upload: Upload, part: number, bytes: Uint8Array): Promise<void> {
  if (part >= partCount(upload))
    throw new FondsError('invalid', `The upload has ${partCount(upload)} parts, numbered from 0.`, 'part');
  const expected = Math.min(PART_SIZE, upload.size - part * PART_SIZE);
  if (bytes.length !== expected)
    throw new FondsError('invalid', `Part ${part} must have ${expected} bytes, not ${bytes.length}.`, 'body');
  await archive.objects.put(partsPrefix(upload) + part, bytes);
}

/** The first `limit` parts that have not arrived. */
export async function missingParts(archive: Archive, upload: Upload, limit: number): Promise<number[]> {
  const prefix = partsPrefix(upload);
  const received = new Set<number>();
  for await (const { key } of archive.objects.list(prefix)) received.add(Number(key.slice(prefix.length)));
  const missing: number[] = [];
  for (let part = 0; part < partCount(upload) && missing.length < limit; part++)
    if (!received.has(part)) missing.push(part);
  return missing;
}

export async function uploadedInput(view: View, id: string): Promise<Input> {
  const upload = await requireUpload(view, id);
  const [missing] = await missingParts(view.archive, upload, 1);
  if (missing !== undefined)
    throw new FondsError('conflict', `Part ${missing} of the upload of ${upload.name} has not arrived.`, 'uploads');
  return { name: upload.name, size: upload.size, sha256: upload.sha256, parts: partsPrefix(upload) };
}

export async function deleteUpload(archive: Archive, upload: Upload): Promise<void> {
  await deleteAll(archive.objects, partsPrefix(upload));
  await archive.rows.delete(keyOf(upload.id));
}

export async function expireUploads(archive: Archive): Promise<void> {
  for await (const { value } of archive.rows.scan<Upload>('uploads-expiring', { to: new Date().toISOString() })) {
    // Beginning an upload again gives it more time.
    if ((await archive.rows.get<Upload>(keyOf(value.id)))?.value.expires === value.expires)
      await deleteUpload(archive, value);
    await archive.rows.delete(expiryKey(value));
  }
}
