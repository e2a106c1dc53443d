import { archive } from '../bin/aws.js';
import { type Caught, causeOf } from '../lib/hosts/aws/endings.js';
import { type Ending, failureOf } from '../lib/hosts/aws/machine-runner.js';
import type { Run } from '../lib/ports/runner.js';

/** From an execution's last state or, if it never got there, from its status event. */
type Event = { run: Run; caught?: Caught } | { detail: Ending & { input: string } };

export async function handler(event: Event): Promise<void> {
  if ('detail' in event) return archive.jobs.finish(JSON.parse(event.detail.input).run, failureOf(event.detail) ?? '');
  await archive.jobs.finish(event.run, event.caught && (await causeOf(archive.objects, event.run, event.caught)));
}
