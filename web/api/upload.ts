import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex } from '@noble/hashes/utils.js';
import pMap from 'p-map';
import { call, isPassing } from './client.js';

const HASH_CHUNK = 4 * 2 ** 20;
const TRIES = 6;

export interface UploadProgress {
  name: string;
  step: 'Checking' | 'Sending';
  /** Every byte counts twice: once checked, once sent. */
  done: number;
  total: number;
}

async function readSlice(file: File, start: number, length: number): Promise<Uint8Array> {
  const bytes = await file
    .slice(start, start + length)
    .arrayBuffer()
    .catch(() => Promise.reject(new Error(`${file.name} cannot be read. It may have been moved or changed.`)));
  return new Uint8Array(bytes);
}

async function patiently<T>(send: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await send();
    } catch (error) {
      if (!isPassing(error) || tries === TRIES) throw error;
      await new Promise((resolve) => setTimeout(resolve, 250 * 2 ** tries));
    }
  }
}

/**
 * Uploads files in parts and gives their ids, in order. The server checks each against the SHA-256 taken here, and
 * knows by it which parts an earlier try has already sent.
 */
export function uploadFiles(
  collection: string,
  files: File[],
  signal: AbortSignal,
  onProgress: (progress: UploadProgress) => void,
): Promise<string[]> {
  const total = 2 * files.reduce((sum, { size }) => sum + size, 0);
  let done = 0;

  async function uploadOne(file: File): Promise<string> {
    const { name, size } = file;
    const advance = (step: UploadProgress['step'], bytes: number) => {
      signal.throwIfAborted();
      done += bytes;
      onProgress({ name, step, done, total });
    };
    const hash = sha256.create();
    for (let start = 0; start < size; start += HASH_CHUNK) {
      const chunk = await readSlice(file, start, HASH_CHUNK);
      hash.update(chunk);
      advance('Checking', chunk.length);
    }
    const details = { collection, name, size, sha256: bytesToHex(hash.digest()) };
    let state = await patiently(() => call('beginUpload', details, { signal }));
    const { id: upload, partSize } = state;
    let sent = 0;
    while (state.missing.length > 0) {
      const sendPart = async (part: number) => {
        const bytes = await readSlice(file, part * partSize, partSize);
        await patiently(() => call('uploadPart', { collection, upload, part }, { bytes, signal }));
        sent += bytes.length;
        advance('Sending', bytes.length);
      };
      await pMap(state.missing, sendPart, { concurrency: 3 });
      if (sent === size) break;
      state = await patiently(() => call('getUpload', { collection, upload }, { signal }));
    }
    advance('Sending', size - sent);
    return upload;
  }

  return pMap(files, uploadOne, { concurrency: 2 });
}
