import { readReference } from '../reference/store.js';
import { inTree, isFolder } from './names.js';
import type { PayloadReader, Placed } from './payload.js';
import type { Finding } from './records.js';
import { counted, type Done } from './task.js';
import { TreeBuilder } from './tree/builder.js';
import type { PackageTree, TreeFile } from './tree/tree.js';
import { validate } from './validation/validate.js';
import type { Work } from './work.js';
import type { Several } from './writing/files.js';

class PlacedFile implements TreeFile {
  path: string;
  rawPath?: Buffer;
  readonly size: number;
  readonly modified: number;
  readonly sha256: string;
  private readonly object: string;
  private readonly offset: number;

  constructor(
    placed: Placed,
    private readonly reader: PayloadReader,
  ) {
    ({ path: this.path, rawPath: this.rawPath } = inTree(placed));
    ({
      size: this.size,
      modified: this.modified,
      sha256: this.sha256,
      object: this.object,
      offset: this.offset,
    } = placed);
  }

  stream(): AsyncIterable<Buffer> {
    return this.reader.stream({ object: this.object, offset: this.offset, size: this.size });
  }
}

export async function treeOf(work: Work, files: Several<Placed>, root?: string): Promise<PackageTree> {
  const builder = new TreeBuilder(work.record.delivery.name);
  for await (const file of files) {
    if (isFolder(file)) builder.addFolder(inTree(file));
    else builder.addFile(new PlacedFile(file, work.payload));
  }
  return builder.build('objects', root);
}

/** Validates working files as a package. Their SHA-256 was taken as they were written, and is not taken again. */
export async function validateFiles(work: Work, root: string | undefined, files: AsyncIterable<Placed>) {
  const report = await validate(await treeOf(work, files, root), {
    schemas: (name) => readReference(work.objects, name),
    knownDigest: (file, algorithm) => (algorithm === 'sha256' ? (file as PlacedFile).sha256 : undefined),
    signal: work.context.signal,
    progress: work.context.progress,
  });
  const ofLevel = (level: Finding['level']) => report.findings.filter((finding) => finding.level === level);
  const names = (ran: boolean) => report.checks.flatMap((check) => (check.ran === ran ? check.name : [])).join(', ');
  const warnings = ofLevel('warning');
  const done: Done<undefined> = {
    outcome: warnings.length > 0 ? 'warning' : 'success',
    detail:
      `It is a valid ${[report.kind, report.version].filter(Boolean).join(' ')} package, with ${counted(report.counts.warning, 'warning')}. ` +
      `Checked: ${names(true)}.${names(false) && ` Not checked: ${names(false)}.`}`,
    findings: warnings,
  };
  return { errors: ofLevel('error'), done };
}
