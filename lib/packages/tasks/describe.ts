import { posix } from 'node:path';
import {
  addStatement,
  type Description,
  type DescriptiveRecord,
  descriptionFrom,
  readDescriptive,
  type Statements,
} from '../../formats/descriptive.js';
import { readingsOf } from '../../formats/mets/href.js';
import { type MetsSummary, summariseMets } from '../../formats/mets/summary.js';
import { ExternalEntity, readXml, XmlError } from '../../formats/xml.js';
import { putJson } from '../../ports/object-store.js';
import { type FileDescription, facetsOf, fieldsFrom, mergedDescription } from '../about.js';
import { treeOf } from '../checking.js';
import { ownKey } from '../lists.js';
import type { Entry } from '../payload.js';
import { type About, refusal } from '../records.js';
import { packageSettings } from '../settings.js';
import { counted, task } from '../task.js';
import { bagInfoOf } from '../validation/validate.js';
import type { Work } from '../work.js';
import { extract, extractedWeight } from './extract.js';

const DESCRIPTIVE = /^(?:representations\/[^/]+\/)?metadata\/descriptive\/.*\.xml$/is;
export const CHILDREN_LIMIT = 100;

interface Source extends Omit<DescriptiveRecord, 'type'> {
  type: DescriptiveRecord['type'] | 'BagIt';
  path: string;
}

/** The paths that an address in a file may mean: from the file's folder, or from the package's root. */
function pathsOf(href: string, from: string): string[] {
  const representation = /^representations\/[^/]+/.exec(from)?.[0] ?? '';
  const readings = readingsOf(href);
  return [posix.dirname(from), representation, ''].flatMap((base) => readings.map((each) => posix.join(base, each)));
}

async function readSource(work: Work, entry: Entry): Promise<Source[]> {
  try {
    return [{ ...readDescriptive(await readXml(work.payload.stream(entry))), path: entry.path }];
  } catch (error) {
    if (error instanceof ExternalEntity) throw refusal('FONDS-XML', entry.path, `${error.message}.`);
    if (!(error instanceof XmlError)) throw error;
    work.report('skipped', entry.path, `it is kept, but was not read as metadata: ${error.message}`);
    return [];
  }
}

async function readSources(work: Work, list: string): Promise<{ mets?: MetsSummary; sources: Source[] }> {
  const { kind } = work.record;
  const sources: Source[] = [];
  const tagFiles: Entry[] = [];
  let mets: MetsSummary | undefined;
  for await (const entry of kind === 'e-ark' ? work.entries(list) : [])
    if (entry.path === 'METS.xml') mets = await summariseMets(work.payload.stream(entry));
  const named = new Set(mets?.descriptive.flatMap((href) => pathsOf(href, 'METS.xml')));
  for await (const entry of work.entries(list)) {
    const { path } = entry;
    if (DESCRIPTIVE.test(path) || (named.has(path) && /\.xml$/i.test(path)))
      sources.push(...(await readSource(work, entry)));
    else if (kind === 'bag' && !path.includes('/')) tagFiles.push(entry);
  }
  if (kind === 'bag') {
    const statements: Statements = new Map();
    for (const { label, value } of await bagInfoOf(await treeOf(work, tagFiles)))
      addStatement(statements, label, value);
    sources.push({ type: 'BagIt', statements, components: [], path: 'bag-info.txt' });
  }
  // What the METS file calls current comes first.
  return { mets, sources: sources.sort((a, b) => Number(named.has(b.path)) - Number(named.has(a.path))) };
}

/** What finding aids say of single files, by every path that their links may mean. */
function fileDescriptions(work: Work, sources: Source[]): Map<string, FileDescription> {
  const rules = packageSettings(work.collection).fields.map((rule) => ({ ...rule, required: false }));
  const described = new Map<string, FileDescription>();
  for (const { path, components } of sources) {
    for (const { hrefs, statements } of components) {
      const description = descriptionFrom('EAD', statements);
      const fields = fieldsFrom(rules, [{ path, statements }], (file, cause) => work.report('skipped', file, cause));
      const file = { title: description.title, facets: { ...facetsOf(description), ...fields } };
      for (const href of hrefs) for (const each of pathsOf(href, path)) described.set(each, file);
    }
  }
  return described;
}

export const describe = task<{ files?: string }>({
  name: 'describe',
  summary: "Read the descriptive metadata, and the collection's own fields",
  after: ['validate-submission'],
  event: 'metadata extraction',
  weight: extractedWeight,
  async run(work) {
    const { list } = work.outputOf(extract);
    const { mets, sources } = await readSources(work, list);
    const own = sources.filter(({ path }) => !path.startsWith('representations/'));
    const fromMets: Description = {
      title: mets?.label,
      creator: mets?.creator ? [mets.creator] : undefined,
      identifier: mets?.referenceCode ? [mets.referenceCode] : undefined,
    };
    const stated = own.flatMap(({ type, statements }) => (type === 'OTHER' ? [] : descriptionFrom(type, statements)));
    const name = work.record.delivery.name.replace(/(?<=.)\.(?:zip|tar|tgz|tar\.gz)$/i, '').slice(0, 500);
    const about: About = {
      description: mergedDescription([...stated, fromMets], name),
      fields: fieldsFrom(packageSettings(work.collection).fields, own, (file, cause) =>
        work.report('skipped', file, cause),
      ),
      submitter:
        mets?.submitter ??
        own
          .find(({ type }) => type === 'BagIt')
          ?.statements.get('source-organization')?.[0]
          ?.slice(0, 500),
      category: mets?.category,
      agreement: mets?.agreement,
      submission: mets?.id,
      parent: mets?.parents[0],
      children: mets?.children.length ? mets.children.slice(0, CHILDREN_LIMIT) : undefined,
    };
    if (mets && mets.children.length > CHILDREN_LIMIT)
      work.report('cut', 'METS.xml', `only its first ${CHILDREN_LIMIT} child packages are listed with the package`);
    const candidates = fileDescriptions(work, sources);
    const described: [string, FileDescription][] = [];
    for await (const { path } of candidates.size > 0 ? work.entries(list) : []) {
      const file = candidates.get(path);
      if (file) described.push([path, file]);
    }
    const files = described.length > 0 ? ownKey(work.prefix, 'files') : undefined;
    if (files) await putJson(work.objects, files, described);
    return {
      detail: `Read ${counted(sources.length, 'file')} of descriptive metadata, and found ${counted(described.length, 'file')} described singly.`,
      output: { files },
      changes: { about },
    };
  },
});
