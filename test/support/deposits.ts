import { hash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { type Client, entriesOf } from '../../lib/api/client.js';
import { bufferSource } from '../../lib/formats/bytes.js';
import { archiveTree } from '../../lib/packages/tree/archive.js';
import { validate } from '../../lib/packages/validation/validate.js';
import { packed } from '../../lib/packages/writing/files.js';
import { bytesOf, fonds, tempFile, tempFolder } from './fonds.js';

/** Contents by path. A path has a character for each byte, so that any name can be written; a folder's ends in a slash. */
export type Files = Record<string, string | Buffer>;

export const utf8 = (text: string) => Buffer.from(text).toString('latin1');
export const sha256 = (bytes: string | Buffer) => hash('sha256', bytes);

export function folderOf(files: Files, folder = join(tempFolder(), 'deposit')) {
  const at = (path: string) => Buffer.from(`${utf8(folder)}/${path}`, 'latin1');
  mkdirSync(folder, { recursive: true });
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(at(path.slice(0, path.lastIndexOf('/') + 1)), { recursive: true });
    if (!path.endsWith('/')) writeFileSync(at(path), content);
  }
  return folder;
}

export function filesOfFolder(folder: string, below = ''): Files {
  const at = (path: string) => Buffer.from(`${utf8(folder)}/${path}`, 'latin1');
  const entries = readdirSync(at(below), { encoding: 'buffer', withFileTypes: true });
  if (entries.length === 0) return { [below]: '' };
  const files = entries.map((entry) => {
    const path = below + entry.name.toString('latin1');
    return entry.isDirectory() ? filesOfFolder(folder, `${path}/`) : { [path]: readFileSync(at(path), 'latin1') };
  });
  return Object.assign({}, ...files);
}

/** A ZIP or tar file, by its name's extension, with its files in the folder `root`. */
export async function archiveOf(name: string, files: Files, root = '.') {
  const members = Object.entries(files).map(([raw, content]) => {
    const bytes = Buffer.from(content);
    return { path: raw, raw, size: bytes.length, modified: 1e12, sha256: '', mime: '', stream: () => [bytes] };
  });
  return tempFile(name, await buffer(packed(name.endsWith('.zip') ? 'zip' : 'tar', root, members)));
}

export function bagOf(payload: Files, info = '', listed = (path: string) => path): Files {
  const entries = Object.entries(payload).filter(([path]) => !path.endsWith('/'));
  const manifest = entries.map(([path, content]) => `${hash('md5', content)}  data/${listed(path)}\n`).join('');
  return {
    'bagit.txt': 'BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n',
    'bag-info.txt': info,
    'manifest-md5.txt': Buffer.from(manifest, 'latin1'),
    ...within('data/', payload),
  };
}

export const within = (folder: string, files: Files): Files =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [folder + path, content]));

export const filesBelow = (folder: string, files: Files): Files =>
  Object.fromEntries(
    Object.entries(files).flatMap(([path, content]) =>
      path.startsWith(folder) ? [[path.slice(folder.length), content]] : [],
    ),
  );

/** What a packed package holds below its root, and what the validator makes of it. */
export async function unpack(bytes: Buffer) {
  const tree = await archiveTree(bufferSource(bytes), 'package');
  const rawOf = ({ path, rawPath }) => (rawPath ?? Buffer.from(path)).toString('latin1');
  const files: Files = {};
  for (const file of tree.files.values()) files[rawOf(file)] = (await buffer(file.stream())).toString('latin1');
  const paths = [...Object.keys(files), ...[...tree.folders.values()].map(rawOf)];
  for (const folder of [...tree.folders.values()].map(rawOf))
    if (!paths.some((path) => path.startsWith(`${folder}/`))) files[`${folder}/`] = '';
  const { findings, kind } = await validate(tree);
  return { files, root: tree.root, kind, errors: findings.filter(({ level }) => level === 'error') };
}

export async function sipOf(folder: string, name = 'sip.zip', ...options: string[]) {
  const out = join(tempFolder(), name);
  const made = await fonds([
    'package',
    'create',
    folder,
    '--out',
    out,
    '--title',
    'Papers',
    '--submitter',
    'A producer',
    ...options,
  ]);
  if (made.code !== 0) throw new Error(made.stderr);
  return out;
}

/** Waits for a job, which must succeed. */
export async function finished(client: Client, submitted: Promise<{ id: string }>) {
  const job = await client.wait((await submitted).id);
  if (job.state !== 'succeeded') throw new Error(`The job ${job.state}: ${job.error}`);
  const { result } = await client.call('jobResult', { job: job.id, link: job.chain.length - 1 });
  return { job, result, causes: job.problems.map(({ cause }) => cause) };
}

export async function deposit(client: Client, collection: string, path: string, options = {}) {
  await client.call('getCollection', { collection }).catch(() => client.call('createCollection', { name: collection }));
  const file = await client.offer(collection, path);
  const ended = await finished(client, client.call('depositPackage', { collection, file, ...options }));
  const named = { collection, package: ended.result.package };
  return { ...ended, id: named.package, named, container: ended.result.containers[0]?.container };
}

export async function dipOf(client: Client, choice) {
  const { job } = await finished(client, client.call('createDip', choice));
  return bytesOf(await client.call('madePackageContent', { job: job.id }));
}

export async function pathsIn(client: Client, named, options = {}) {
  const paths: string[] = [];
  for await (const { path } of entriesOf(client, 'listPackageFiles', { ...named, ...options })) paths.push(path);
  return paths;
}

/** The keys under a prefix of the object store. */
export async function keysIn(archive, prefix: string) {
  const keys: string[] = [];
  for await (const { key } of archive.objects.list(prefix)) keys.push(key);
  return keys;
}

/** Names that other systems have lost or altered. */
export const AWKWARD: Files = {
  [utf8('Smörgåsbord.txt'.normalize('NFD'))]: 'decomposed',
  'Th\xe9r\xe8se/caf\xe9.txt': 'legacy code page',
  'fail+ingest.txt': 'plus',
  'a #1, 100% $5 @home?.txt': 'signs',
  'file%0A1.txt': 'percent',
  'Icon\r': '',
  'ends in a dot.': 'dot',
  'dotted./ spaced ': 'spaces',
  'back\\slash & <angle> "quote".txt': 'markup',
  [utf8(`${'長い名前'.repeat(20)}/${'deep/'.repeat(60)}end.txt`)]: 'long',
  '.DS_Store': 'desktop',
  'empty/': '',
  'full/hollow/\xe9/': '',
  'full/nothing.bin': '',
};
