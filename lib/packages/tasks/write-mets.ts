import { writeDublinCore } from '../../formats/descriptive.js';
import { joined, urnOf } from '../names.js';
import type { Entry, Placed } from '../payload.js';
import type { About } from '../records.js';
import { counted, task } from '../task.js';
import type { Work } from '../work.js';
import type { PackageFile } from '../writing/files.js';
import {
  type Outline,
  PREMIS,
  readmeFile,
  representationFolder,
  representationMets,
  rootMets,
  schemaFile,
} from '../writing/layout.js';
import { headerFor } from '../writing/sip.js';
import { extractedWeight } from './extract.js';
import { writePremis } from './write-premis.js';

/** The collection's own fields have no element of their own in Dublin Core, so each is a labelled description. */
export const dublinCoreOf = (id: string, { description, fields, parent }: About): string =>
  writeDublinCore(description, {
    identifier: [urnOf(id)],
    relation: parent ? [parent] : [],
    description: Object.entries(fields).flatMap(([name, values]) => values.map((value) => `${name}: ${value}`)),
  });

export const writeMets = task<{ outline: Outline<Placed>; root: Placed }>({
  name: 'write-mets',
  summary: 'Write the METS files of the AIP and its representations',
  after: ['write-premis'],
  event: 'information package creation',
  weight: extractedWeight,
  async run(work) {
    const { about, record } = work;
    const now = Date.now();
    const header = headerFor('AIP', about, now);
    const provenance = work.outputOf(writePremis);
    const keep = (file: PackageFile) => work.save(file.path, file.stream(), file.mime);
    const representations: Placed[] = [];
    for (const { name, list, premis } of provenance.representations) {
      const mets = representationMets(header, name, work.entries(list), [{ ...premis, ...PREMIS }]);
      representations.push(await work.save(`${representationFolder(name)}METS.xml`, mets));
    }
    const outline: Outline<Placed> = {
      id: urnOf(record.id),
      header,
      descriptive: [
        { ...(await work.save('metadata/descriptive/dc.xml', [dublinCoreOf(record.id, about)])), type: 'DC' },
      ],
      provenance: [{ ...provenance.package, ...PREMIS }],
      documentation: [await keep(await readmeFile(header, now))],
      schema: await keep(await schemaFile(now)),
      representations,
      parent: about.parent,
      children: about.children,
    };
    return {
      detail: `Described the AIP and ${counted(representations.length, 'representation')} in METS.`,
      output: { outline, root: await work.save('METS.xml', rootMets(outline)) },
    };
  },
});

/** Every file of the AIP, from its root. The root METS file is last, so that a later version can take its place. */
export async function* aipFiles(work: Work): AsyncGenerator<Placed & { entry?: Entry }> {
  const { outline, root } = work.outputOf(writeMets);
  yield* [
    ...outline.documentation,
    outline.schema,
    ...outline.descriptive,
    ...outline.provenance,
    ...outline.representations,
  ];
  for (const { name, list, premis } of work.outputOf(writePremis).representations) {
    const folder = representationFolder(name);
    yield { ...premis, ...joined(folder, premis) };
    for await (const entry of work.entries(list)) yield { ...entry, ...joined(`${folder}data/`, entry), entry };
  }
  yield root;
}
