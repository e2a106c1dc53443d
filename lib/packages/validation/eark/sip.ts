import { childrenNamed, type XmlElement } from '../../../formats/xml.js';
import { quoted } from '../report.js';
import { attribute, levelIn, type MetsDocument, type Profile } from './document.js';
import { hasName } from './header.js';
import { AGENT_ROLES, RECORD_STATUSES } from './vocabularies.js';

const RECORD_IDS = [
  { rule: 'SIP5', type: 'SUBMISSIONAGREEMENT', repeats: false },
  { rule: 'SIP6', type: 'PREVIOUSSUBMISSIONAGREEMENT', repeats: true },
  { rule: 'SIP7', type: 'REFERENCECODE', repeats: false },
  { rule: 'SIP8', type: 'PREVIOUSREFERENCECODE', repeats: true },
];

/** The SIP's own schema gives the last two other names than its requirements do. */
const FORMAT_ATTRIBUTES = {
  SIP32: ['sip:FILEFORMATNAME'],
  SIP33: ['sip:FILEFORMATVERSION'],
  SIP34: ['sip:FILEFORMATREGISTRY', 'sip:FORMATREGISTRY'],
  SIP35: ['sip:FILEFORMATKEY', 'sip:FORMATREGISTRYKEY'],
};
const FORMAT_RULES = Object.entries(FORMAT_ATTRIBUTES);

const PARTIES = ['ORGANIZATION', 'INDIVIDUAL'];
const AGENTS = {
  creator: { role: 'SIP10', type: 'SIP11', name: 'SIP12', note: 'SIP13', noteType: 'SIP14', types: PARTIES },
  submitter: { role: 'SIP16', type: 'SIP17', name: 'SIP18', note: 'SIP19', noteType: 'SIP20', types: PARTIES },
  keeper: { role: 'SIP27', type: 'SIP28', name: 'SIP29', note: 'SIP30', noteType: 'SIP31', types: ['ORGANIZATION'] },
};

/** SIP32 to SIP35, over all documents of a package. */
export class FormatAttributes {
  private readonly used = new Set<string>();

  visitFile(document: MetsDocument, file: XmlElement): void {
    for (const [rule, names] of FORMAT_RULES)
      for (const name of names) {
        if (attribute(file, name) === undefined) continue;
        this.used.add(rule);
        document.needs(rule, file, name, 'warning');
      }
  }

  finish(document: MetsDocument): void {
    for (const [rule, [name]] of FORMAT_RULES)
      if (!this.used.has(rule))
        document.findings.add(rule, 'info', document.file.path, `No file has the optional ${name}.`);
  }
}

function checkAgents(document: MetsDocument, header: XmlElement, profile: Profile): void {
  const agents = childrenNamed(header, 'agent').filter((agent) => attribute(agent, 'OTHERTYPE') !== 'SOFTWARE');
  const withRole = (role: string) => agents.filter((agent) => attribute(agent, 'ROLE') === role);
  const check = (agent: XmlElement, rules: (typeof AGENTS)['creator']) => {
    document.needsTerm(rules.role, agent, 'ROLE', AGENT_ROLES);
    document.needsTerm(rules.type, agent, 'TYPE', rules.types);
    if (!hasName(agent)) document.report(rules.name, levelIn(profile, '2.2.0'), agent, 'The agent has no name.');
    const notes = childrenNamed(agent, 'note');
    // The specification's own example gives a person who submits a note with an address.
    const absent = attribute(agent, 'TYPE') === 'INDIVIDUAL' ? 'warning' : 'error';
    for (const note of notes) document.needsTerm(rules.noteType, note, 'csip:NOTETYPE', ['IDENTIFICATIONCODE'], absent);
    if (notes.length > 1) document.report(rules.note, 'warning', agent, 'The agent should have at most one note.');
  };
  // The specification fixes no role for the submitter, so it is the likeliest of those who could be.
  const creators = withRole('CREATOR');
  const submitter =
    agents.find((agent) => attribute(agent, 'OTHERROLE')?.toUpperCase() === 'SUBMITTER') ??
    creators.find((agent) => attribute(agent, 'TYPE') !== 'INDIVIDUAL') ??
    creators[0] ??
    agents.find((agent) => !['ARCHIVIST', 'PRESERVATION'].includes(attribute(agent, 'ROLE') ?? ''));
  if (submitter) check(submitter, AGENTS.submitter);
  else document.report('SIP15', 'error', header, 'No agent says who submits the package.');
  for (const agent of creators.filter((creator) => creator !== submitter)) {
    if (attribute(agent, 'TYPE') !== 'INDIVIDUAL') check(agent, AGENTS.creator);
    else if (!hasName(agent)) document.report('SIP24', 'error', agent, 'The contact person has no name.');
  }
  for (const [role, rule, rules] of [
    ['ARCHIVIST', 'SIP9', AGENTS.creator],
    ['PRESERVATION', 'SIP26', AGENTS.keeper],
  ] as const) {
    for (const agent of withRole(role)) check(agent, rules);
    if (withRole(role).length > 1)
      document.report(rule, 'warning', header, `More than one agent has the role ${role}.`);
  }
}

/** SIP1, SIP3 and SIP5 to SIP31. */
export function checkSip(
  document: MetsDocument,
  mets: XmlElement,
  header: XmlElement | undefined,
  profile: Profile,
): void {
  document.needs('SIP1', mets, 'LABEL', 'info');
  if (!header) return;
  const status = document.needs('SIP3', header, 'RECORDSTATUS', 'info');
  if (status && !RECORD_STATUSES.includes(status)) {
    const message = `RECORDSTATUS is ${quoted(status)}, but should be one of ${RECORD_STATUSES.join(', ')}.`;
    document.report('SIP3', 'warning', header, message);
  }
  for (const { rule, type, repeats } of RECORD_IDS) {
    const ids = childrenNamed(header, 'altRecordID').filter((id) => attribute(id, 'TYPE') === type);
    if (ids.length === 0)
      document.report(rule, 'info', header, `There is no altRecordID of the optional TYPE ${type}.`);
    if (ids[1] && !repeats) document.report(rule, 'warning', ids[1], `A second altRecordID has the TYPE ${type}.`);
    for (const id of ids) if (!id.text.trim()) document.report(rule, 'warning', id, `The ${type} is empty.`);
  }
  checkAgents(document, header, profile);
}
