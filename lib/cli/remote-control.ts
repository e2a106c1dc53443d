import { statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import pMap from 'p-map';
import type { Client } from '../api/client.js';
import { describeTool } from '../api/operations/toolspecs.js';
import { FondsError } from '../errors.js';
import { shortHash } from '../formats/digest.js';
import { type ControlLine, writeControlLine } from '../formats/toolspec/control-file.js';
import { parseToolspec } from '../tools/catalogue.js';
import { forEachLine } from '../tools/control-plan.js';
import { type Location, type Machine, nameOfLocation, sourcesOf, targetOf } from '../tools/locations.js';

export interface RemoteControlFile {
  text: string;
  uploads: string[];
  /** Where an output of the job belongs on this machine. */
  pathOf(output: string): string | undefined;
}

const outOfReach = (location: Location) =>
  new FondsError(
    'invalid',
    `${nameOfLocation(location)} is out of a server's reach; copy it here, or run without --endpoint.`,
  );

/**
 * A server cannot see this machine. So the local inputs of a control file are uploaded, and the file is written again,
 * line for line, with those uploads as its inputs and with outputs that stay with the job.
 */
export async function prepareForServer(
  client: Client,
  file: string,
  machine: Machine,
  toolspecs: Record<string, Buffer>,
  collection: string | undefined,
): Promise<RemoteControlFile> {
  const tools = new Map((await client.call('listTools', {})).entries.map((tool) => [tool.name, tool]));
  const bytes = await readFile(file);
  const uploads = new Map<string, string>();
  const targets = new Map<string, string>();
  const own = new Set<string>();

  const source = (location: Location) => {
    if ('item' in location || 'upload' in location) return nameOfLocation(location);
    if (!('path' in location)) throw outOfReach(location);
    if (!statSync(location.path, { throwIfNoEntry: false })?.isFile())
      throw new FondsError('invalid', `${location.path} is not a file that can be uploaded.`);
    if (!collection) throw new FondsError('invalid', 'name a collection (-c) to upload local files to.');
    uploads.set(location.path, uploads.get(location.path) ?? '');
    return `upload:${uploads.get(location.path)}`;
  };
  const sources = (value: string) => sourcesOf(value, machine).map(source).join(' ');
  const target = (value: string) => {
    const location = targetOf(value, machine);
    if (!('path' in location)) throw outOfReach(location);
    const { path } = location;
    if (uploads.has(path)) throw new FondsError('invalid', `the output ${path} would replace an input.`);
    const folder = shortHash(path, 16);
    targets.set(folder, path);
    return `${folder}/${basename(path)}${path.endsWith('/') ? '/' : ''}`;
  };

  const written: string[] = [];
  async function rewrite(line: ControlLine, number: number): Promise<void> {
    line.stdin &&= sources(line.stdin);
    for (const { tool, operation, values } of line.commands) {
      if (Object.hasOwn(toolspecs, tool) && !own.has(tool)) {
        tools.set(tool, describeTool(await parseToolspec(tool, toolspecs[tool] as Buffer)));
        own.add(tool);
      }
      // The server refuses what is not known.
      const { inputs = [], outputs = [] } = tools.get(tool)?.operations.find(({ name }) => name === operation) ?? {};
      for (const { name } of inputs) if (values[name]) values[name] = sources(values[name]);
      for (const { name } of outputs) if (values[name]) values[name] = target(values[name]);
    }
    line.stdout &&= target(line.stdout);
    written[number - 1] = writeControlLine(line);
  }
  // The first pass finds the faults and the files, so that nothing is uploaded for a file that cannot run.
  await forEachLine(file, bytes, rewrite);
  await pMap(
    uploads.keys(),
    async (path) => uploads.set(path, ((await client.offer(collection as string, path)) as { upload: string }).upload),
    { concurrency: 4 },
  );
  await forEachLine(file, bytes, rewrite);
  return {
    text: written.join('\n'),
    uploads: [...new Set(uploads.values())],
    pathOf(output) {
      const [folder = '', , ...below] = output.split('/');
      const path = targets.get(folder);
      return path && !below.includes('..') ? join(path, ...below) : undefined;
    },
  };
}
