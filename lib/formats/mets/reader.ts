import { scanXml, type XmlElement, XmlError, type XmlInput } from '../xml.js';

export const METS_NAMESPACE = 'http://www.loc.gov/METS/';
export const CSIP_NAMESPACE = 'https://DILCIS.eu/XML/METS/CSIPExtensionMETS';
export const SIP_NAMESPACE = 'https://DILCIS.eu/XML/METS/SIPExtensionMETS';
export const XLINK_NAMESPACE = 'http://www.w3.org/1999/xlink';

/** The elements of which there may be very many. Each is handed over when it ends, and not kept in its parent. */
const HANDED_OVER = new Set(
  'mets metsHdr dmdSec amdSec techMD rightsMD sourceMD digiprovMD fileSec fileGrp file structMap div fptr mptr'.split(
    ' ',
  ),
);
const UNREAD = new Set(['xmlData', 'binData', 'structLink', 'behaviorSec']);
const KEPT_LIMIT = 100_000;
const ELEMENT_LIMIT = 5_000_000;

/**
 * Reads a METS document of any size. `visit` gets each section, group, file, division and pointer as it ends, and the
 * root last. Wrapped metadata is passed over. Throws `XmlError`, also for XML that is not METS.
 */
export async function scanMets(
  input: XmlInput,
  visit: (element: XmlElement, ancestors: readonly XmlElement[]) => void,
): Promise<void> {
  const open: XmlElement[] = [];
  let skipped = 0;
  let kept = 0;
  let count = 0;
  await scanXml(input, {
    open({ name, namespace, attributes, line }) {
      const parent = open.at(-1);
      if (!parent && (name !== 'mets' || namespace !== METS_NAMESPACE))
        throw new XmlError(`the root element is not mets in the namespace ${METS_NAMESPACE}`, line);
      if (skipped > 0 || namespace !== METS_NAMESPACE || UNREAD.has(name)) {
        skipped++;
        return;
      }
      if (++count > ELEMENT_LIMIT) throw new XmlError(`there are over ${ELEMENT_LIMIT} METS elements`, line);
      const element = { name, namespace, attributes, line, children: [], text: '', position: 0 };
      if (!HANDED_OVER.has(name)) {
        if (++kept > KEPT_LIMIT) throw new XmlError(`one element has over ${KEPT_LIMIT} parts`, line);
        parent?.children.push(element);
      }
      open.push(element);
    },
    text(text) {
      const element = open.at(-1) as XmlElement;
      if (skipped === 0 && !HANDED_OVER.has(element.name)) element.text += text;
    },
    close() {
      if (skipped > 0) {
        skipped--;
        return;
      }
      const element = open.pop() as XmlElement;
      if (!HANDED_OVER.has(element.name)) return;
      kept -= countWithin(element);
      visit(element, open);
    },
  });
}

const countWithin = ({ children }: XmlElement): number =>
  children.reduce((sum, child) => sum + 1 + countWithin(child), 0);
