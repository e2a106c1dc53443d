import { FondsError, messageOf } from '../errors.js';

/** The body at an http or https URL. Any failure is a `FondsError` that names the URL. */
export async function* fetchBytes(url: string, signal?: AbortSignal): AsyncGenerator<Buffer> {
  try {
    // A server that stalls is given up on by fetch itself, after five minutes.
    const response = await fetch(url, { signal });
    if (!response.ok) {
      await response.body?.cancel();
      throw new Error(`the server answered ${response.status}`);
    }
    for await (const chunk of response.body ?? []) yield Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
  } catch (error) {
    signal?.throwIfAborted();
    throw new FondsError('unavailable', `${url} cannot be fetched: ${messageOf((error as Error).cause ?? error)}`);
  }
}
