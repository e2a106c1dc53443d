import { scanXml, type XmlInput, type XmlTag } from '../xml.js';
import { CSIP_NAMESPACE, XLINK_NAMESPACE } from './reader.js';

/** What a package's METS file says of the package as a whole. */
export interface MetsSummary {
  id?: string;
  label?: string;
  category?: string;
  submitter?: string;
  creator?: string;
  agreement?: string;
  referenceCode?: string;
  /** The addresses of its current descriptive metadata. */
  descriptive: string[];
  parents: string[];
  children: string[];
}

const HREF = `{${XLINK_NAMESPACE}}href`;
const OTHER_TYPE = `{${CSIP_NAMESPACE}}OTHERTYPE`;
const VALUE_LIMIT = 500;

const clip = (text: string | undefined) => text?.trim().slice(0, VALUE_LIMIT).toWellFormed() || undefined;

/** Reads a METS file of any size. */
export async function summariseMets(input: XmlInput): Promise<MetsSummary> {
  const summary: MetsSummary = { descriptive: [], parents: [], children: [] };
  const open: XmlTag[] = [];
  const submitters: Record<string, string | undefined> = {};
  let text = '';
  /** No specification says how relatives are marked; programs label a structural map or a division of it. */
  function notePointer(href: string): void {
    if (open[1]?.name !== 'structMap' || open[1].attributes.LABEL === 'CSIP') return;
    const labels = `${open[1].attributes.LABEL} ${open[2]?.attributes.LABEL}`;
    const relatives = /parent|ancestor/i.test(labels) ? summary.parents : /child/i.test(labels) ? summary.children : [];
    relatives.push(clip(open.at(-2)?.attributes.TYPE === 'Package' ? open.at(-2)?.attributes.LABEL : href) ?? '');
  }
  await scanXml(input, {
    open(tag) {
      const { name, attributes } = tag;
      const parent = open.at(-1);
      open.push(tag);
      text = '';
      if (!parent) {
        const category = attributes[OTHER_TYPE] ?? attributes.TYPE;
        Object.assign(summary, { id: clip(attributes.OBJID), label: clip(attributes.LABEL), category: clip(category) });
      } else if (name === 'mdRef' && parent.name === 'dmdSec' && parent.attributes.STATUS !== 'SUPERSEDED')
        summary.descriptive.push(attributes[HREF] ?? '');
      else if (name === 'mptr') notePointer(attributes[HREF] ?? '');
    },
    text(more) {
      if (open[1]?.name === 'metsHdr') text += more;
    },
    close({ name, attributes }) {
      open.pop();
      const { ROLE, TYPE = '', OTHERROLE } = open.at(-1)?.attributes ?? {};
      if (name === 'name' && ROLE === 'ARCHIVIST') summary.creator ??= clip(text);
      else if (name === 'name' && OTHERROLE === 'SUBMITTER') submitters.named ??= clip(text);
      else if (name === 'name' && ROLE === 'CREATOR') submitters[TYPE] ??= clip(text);
      else if (name === 'altRecordID' && attributes.TYPE === 'SUBMISSIONAGREEMENT') summary.agreement ??= clip(text);
      else if (name === 'altRecordID' && attributes.TYPE === 'REFERENCECODE') summary.referenceCode ??= clip(text);
    },
  });
  return { ...summary, submitter: submitters.named ?? submitters.ORGANIZATION ?? submitters.INDIVIDUAL };
}
