import { parentPort } from 'node:worker_threads';
import { messageOf } from '../../errors.js';
import type { LocalRange } from '../tree/tree.js';
import { hashRange } from './hashing.js';

export type HashRequest = (LocalRange & { algorithms: string[] })[];
export type HashReply = { digests: string[][] } | { failure: string };

function answer(request: HashRequest): HashReply {
  try {
    return { digests: request.map((range) => hashRange(range, range.algorithms)) };
  } catch (error) {
    return { failure: messageOf(error) };
  }
}

parentPort?.on('message', (request: HashRequest) => parentPort?.postMessage(answer(request)));
