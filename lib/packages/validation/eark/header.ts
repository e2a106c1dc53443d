import { childrenNamed, type XmlElement } from '../../../formats/xml.js';
import { quoted } from '../report.js';
import { attribute, type MetsDocument } from './document.js';
import { CONTENT_CATEGORIES, CONTENT_INFORMATION_TYPES, PACKAGE_TYPES } from './vocabularies.js';

/** No time zone is further ahead than this. */
const CLOCK_ALLOWANCE = 14 * 3_600_000;

/** An id and a folder's name may differ in what file systems forbid, as `urn:uuid:1` and `urn+uuid+1` do. */
export function namesAlike(id: string, folder: string): boolean {
  const plain = (name: string) => name.normalize('NFC').replace(/[%^][\da-f]{2}|[^\p{L}\p{N}]/giu, '');
  return plain(id) === plain(folder);
}

/** An attribute whose value may be OTHER, and the one that then says what is meant. */
export function checkOther(
  document: MetsDocument,
  element: XmlElement,
  { name, otherName, terms }: { name: string; otherName: string; terms: string[] },
  rules: { whenAbsent: string; otherwise: string },
): void {
  const value = attribute(element, name);
  const other = attribute(element, otherName);
  const warn = (message: string) => document.report(rules.otherwise, 'warning', element, message);
  if (value?.toUpperCase() !== 'OTHER') {
    if (other !== undefined) warn(`${otherName} is given, though ${name} is not OTHER.`);
  } else if (!other?.trim()) {
    const level = value === 'OTHER' ? 'error' : 'warning';
    document.report(rules.whenAbsent, level, element, `${name} is ${value}, so ${otherName} must say what is meant.`);
  } else if (other.toUpperCase() !== 'OTHER' && terms.includes(other))
    warn(`${quoted(other)} is a term of the vocabulary, so it belongs in ${name}, not ${otherName}.`);
}

export const CONTENT_INFORMATION = {
  name: 'csip:CONTENTINFORMATIONTYPE',
  otherName: 'csip:OTHERCONTENTINFORMATIONTYPE',
  terms: CONTENT_INFORMATION_TYPES,
};

/** CSIP1 to CSIP6. */
export function checkRoot(document: MetsDocument, mets: XmlElement): void {
  const id = document.needs('CSIP1', mets, 'OBJID');
  const folder = document.isRoot ? document.tree.root : document.folder.split('/').at(-2);
  if (id && folder !== undefined && !namesAlike(id, folder)) {
    const message = `OBJID is ${quoted(id)}, but the folder is named ${quoted(folder)}.`;
    document.report(document.isRoot ? 'CSIP1 CSIPSTR2' : 'CSIP1', 'warning', mets, message);
  }
  const category = attribute(mets, 'TYPE');
  const dashed = (text = '') => text.replaceAll('–', '-');
  const term = CONTENT_CATEGORIES.find((each) => dashed(each) === dashed(category));
  if (!term) document.needsTerm('CSIP2', mets, 'TYPE', CONTENT_CATEGORIES);
  else if (term !== category)
    document.report('CSIP2', 'warning', mets, `The vocabulary writes this TYPE with another dash: ${quoted(term)}.`);
  const categories = { name: 'TYPE', otherName: 'csip:OTHERTYPE', terms: CONTENT_CATEGORIES };
  checkOther(document, mets, categories, { whenAbsent: 'CSIP2 CSIP3', otherwise: 'CSIP3' });
  const { name, terms } = CONTENT_INFORMATION;
  document.needsTerm('CSIP4', mets, name, terms, document.isRoot ? 'warning' : 'error');
  checkOther(document, mets, CONTENT_INFORMATION, { whenAbsent: 'CSIP4 CSIP5', otherwise: 'CSIP5' });
  const profile = document.needs('CSIP6', mets, 'PROFILE');
  if (profile && !URL.canParse(profile))
    document.report('CSIP6', 'error', mets, `PROFILE is ${quoted(profile)}, which is not a URL.`);
}

const SOFTWARE_AGENT = [
  ['CSIP11', 'ROLE', 'CREATOR'],
  ['CSIP12', 'TYPE', 'OTHER'],
  ['CSIP13', 'OTHERTYPE', 'SOFTWARE'],
] as const;

export const hasName = (agent: XmlElement): boolean => childrenNamed(agent, 'name').some(({ text }) => text.trim());

function checkSoftwareAgent(document: MetsDocument, header: XmlElement): void {
  const hasVersion = (agent: XmlElement) =>
    childrenNamed(agent, 'note').some((note) => attribute(note, 'csip:NOTETYPE') === 'SOFTWARE VERSION');
  const likeness = (agent: XmlElement) =>
    SOFTWARE_AGENT.filter(([, name, value]) => attribute(agent, name) === value).length + (hasVersion(agent) ? 0.5 : 0);
  // Any number of agents may stand beside it, so the one that comes closest is taken to be meant.
  const [agent] = childrenNamed(header, 'agent').sort((a, b) => likeness(b) - likeness(a));
  if (!agent) {
    document.report('CSIP10', 'error', header, 'No agent names the software that made the package.');
    return;
  }
  const faults = SOFTWARE_AGENT.filter(([rule, name, value]) => !document.needsTerm(rule, agent, name, [value]));
  // Then no agent has all that makes it the creating software.
  if (faults.length > 0 && faults[0]?.[0] !== 'CSIP11' && childrenNamed(header, 'agent').length > 1)
    document.report('CSIP11', 'error', header, 'No agent with the role CREATOR is software.');
  if (!hasName(agent)) document.report('CSIP14', 'error', agent, 'The software agent has no name.');
  const notes = childrenNamed(agent, 'note');
  if (notes.length !== 1 || !notes[0]?.text.trim())
    document.report(
      'CSIP15',
      'error',
      agent,
      "The software agent must have one note, which gives the software's version.",
    );
  if (notes[0] && !hasVersion(agent)) document.needsTerm('CSIP16', notes[0], 'csip:NOTETYPE', ['SOFTWARE VERSION']);
}

/** CSIP7 to CSIP16. */
export function checkHeader(document: MetsDocument, header: XmlElement): void {
  const created = document.needsDate('CSIP7', header, 'CREATEDATE');
  const modified = document.needsDate('CSIP8', header, 'LASTMODDATE', 'warning');
  const latest = Date.now() + CLOCK_ALLOWANCE;
  if (created && created > latest) document.report('CSIP7', 'warning', header, 'CREATEDATE is in the future.');
  if (modified && modified > latest) document.report('CSIP8', 'error', header, 'LASTMODDATE is in the future.');
  if (created && modified && modified < created - CLOCK_ALLOWANCE)
    document.report('CSIP8', 'warning', header, 'LASTMODDATE is before CREATEDATE.');
  document.needsTerm('CSIP9', header, 'csip:OAISPACKAGETYPE', PACKAGE_TYPES);
  checkSoftwareAgent(document, header);
}
