import { randomBytes } from 'node:crypto';
import { copyFileSync, mkdirSync, readdirSync, realpathSync, renameSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join, posix } from 'node:path';

import { ItemReader } from '../archive/item-reader.js';
import { fileSource, openInput } from '../archive/sources.js';
import { uploadedInput } from '../archive/uploads.js';
import type { View } from '../archive/view.js';
import { codeOf, FondsError, messageOf } from '../errors.js';
import { chunksOf } from '../formats/bytes.js';
import { fetchBytes } from '../formats/fetch.js';
import type { ToolOperation } from '../formats/toolspec/toolspec.js';
import { pathOf } from '../formats/url.js';
import type { Host } from '../ports/host.js';
import { type Call, type Command, type InputFile, type InputFolder, type OutputFile, plainName } from './call.js';
import { type PlannedLine, sourcesOfLine } from './control-plan.js';
import { type Location, nameOfLocation } from './locations.js';
import type { RunNote } from './run.js';
import { fileNameOf } from './selection.js';

const localFile = (name: string, path: string): InputFile => ({ name, path, open: () => chunksOf(fileSource(path)) });

function localInput(path: string): InputFile | InputFolder {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new FondsError('not-found', `There is no file ${path}.`);
  if (stats.isFile()) return { ...localFile(basename(path), path), size: stats.size };
  if (!stats.isDirectory()) throw new FondsError('invalid', `${path} is not a regular file.`);
  const names = readdirSync(path, { recursive: true, encoding: 'utf8' }).sort();
  const files = names.filter((name) => statSync(join(path, name)).isFile());
  return { name: basename(path), files: files.map((name) => localFile(name, join(path, name))) };
}

/** The file appears whole or not at all. */
function moveInto(path: string, target: string, inputs: string[]): void {
  // Renaming onto a device, such as /dev/null, would replace it.
  if (target === '/dev/null') return;
  const existing = statSync(target, { throwIfNoEntry: false });
  if (existing && !existing.isFile()) throw new FondsError('invalid', `${target} is there, and is not a regular file.`);
  // By a link, another letter case or a name that the tool chose, which the control file did not show.
  if (existing && inputs.some((input) => realpathSync.native(input) === realpathSync.native(target)))
    throw new FondsError('invalid', `${target} is an input of this line, and is not replaced.`);
  mkdirSync(dirname(target), { recursive: true });
  try {
    renameSync(path, target);
  } catch (error) {
    if (codeOf(error) !== 'EXDEV') throw error;
    const partial = join(dirname(target), `.fonds-${randomBytes(6).toString('hex')}.partial`);
    try {
      copyFileSync(path, partial);
      renameSync(partial, target);
    } finally {
      rmSync(partial, { force: true });
    }
  }
}

const lastSegment = (text: string) => posix.basename(text).replace(/^\.{0,2}$/, 'file');

const unreachable = (location: Location, error: unknown) =>
  error instanceof FondsError
    ? error
    : new FondsError('unavailable', `${nameOfLocation(location)}: ${messageOf(error)}`);

/** Turns planned lines into calls, by opening their locations. */
export class LineOpener {
  private readonly reader: ItemReader | undefined;

  constructor(
    private readonly host: Host,
    private readonly view: View | undefined,
    private readonly operationNamed: (tool: string, operation: string) => Promise<ToolOperation>,
    private readonly signal: AbortSignal,
  ) {
    this.reader = view && new ItemReader(view);
  }

  async callOf(line: PlannedLine): Promise<Call<RunNote>> {
    const commands: Command[] = [];
    const sources = sourcesOfLine(line);
    const paths = sources.flatMap((source) => ('path' in source ? source.path : []));
    for (const { tool, operation, parameters, inputs, outputs } of line.commands) {
      const command: Command = {
        operation: await this.operationNamed(tool, operation),
        parameters,
        inputs: {},
        outputs: {},
      };
      for (const [name, locations] of Object.entries(inputs)) {
        command.inputs[name] = [];
        for (const location of locations) command.inputs[name].push(await this.inputAt(location));
      }
      for (const [name, location] of Object.entries(outputs)) command.outputs[name] = this.outputAt(location, paths);
      commands.push(command);
    }
    const [first, ...others] = sources;
    const note: RunNote = {
      label: `line ${line.number}`,
      line: line.number,
      input: first && nameOfLocation(first),
      item: first && 'item' in first && others.length === 0 ? first.item : undefined,
    };
    const stdin = line.stdin && (await this.inputAt(line.stdin, true));
    return {
      id: line.id,
      note,
      commands,
      stdin: stdin as InputFile,
      stdout: line.stdout && this.outputAt(line.stdout, paths),
    };
  }

  /** A location that cannot be opened fails its own line, when that line's inputs are read. */
  private inputAt(location: Location, isStream = false): Promise<InputFile | InputFolder> {
    const opened = this.open(location).then((input) => {
      if (isStream && 'files' in input) throw new FondsError('invalid', `${nameOfLocation(location)} is a folder.`);
      return input;
    });
    return opened.catch((error) => ({
      name: 'missing',
      open() {
        throw error;
      },
    }));
  }

  private async open(location: Location): Promise<InputFile | InputFolder> {
    const { host, view, reader } = this;
    if ('path' in location) return localInput(location.path);
    if ('url' in location) {
      const open = () => fetchBytes(location.url, this.signal);
      return { name: plainName(pathOf(location.url)), open };
    }
    if ('bucket' in location) {
      const open = async function* () {
        try {
          yield* (await (await host.buckets()).read(location.bucket, location.key)).bytes;
        } catch (error) {
          throw unreachable(location, error);
        }
      };
      return { name: lastSegment(location.key), open };
    }
    if (view && 'upload' in location) {
      const upload = await uploadedInput(view, location.upload);
      const source = await openInput(host.objects, upload);
      return { name: lastSegment(upload.name.replaceAll('\0', '')), open: () => chunksOf(source) };
    }
    if (!view || !reader || !('item' in location)) throw new FondsError('invalid', 'The run has no collection.');
    const item = await view.item(location.item);
    // Opened only when it is read, since a record's bytes last no longer than until the next is opened.
    const open = async function* () {
      yield* (await (await reader.open(item)).body()).stream();
    };
    return { name: plainName(fileNameOf(item)), open };
  }

  private outputAt(location: Location, inputs: string[]): OutputFile {
    const keepAs = nameOfLocation(location);
    const output = { name: lastSegment(keepAs) + (keepAs.endsWith('/') ? '/' : ''), keepAs };
    if ('path' in location)
      return { ...output, deliver: async (path, below) => moveInto(path, join(location.path, below), inputs) };
    if (!('bucket' in location)) return output;
    const deliver = async (path: string, below: string) => {
      const key = below ? `${location.key.replace(/\/$/, '')}/${below}` : location.key;
      await (await this.host.buckets())
        .write(location.bucket, key, chunksOf(fileSource(path)))
        .catch((error) => Promise.reject(unreachable(location, error)));
    };
    return { ...output, deliver };
  }
}
