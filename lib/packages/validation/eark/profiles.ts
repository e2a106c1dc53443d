import type { XmlElement } from '../../../formats/xml.js';
import { EARK_VERSIONS, type EarkVersion } from '../options.js';
import { quoted } from '../report.js';
import { attribute, levelIn, type MetsDocument, type Profile } from './document.js';
import type { MetadataSections } from './metadata.js';

const PROFILE = /^https?:\/\/eark\w+\.dilcis\.eu\/profile\/E-ARK-(CSIP|SIP|AIP|DIP)(?:-v(\d+-\d+-\d+))?\.xml$/;
/** What packages of the project that preceded the DILCIS Board still carry. */
const EARLY_PROFILE = 'http://www.eark-project.com/METS/IP.xml';
const RULES = {
  SIP: { profile: 'SIP2', type: 'SIP4' },
  AIP: { profile: 'AIPM2', type: 'AIPM3' },
  DIP: { profile: 'DIP2', type: 'DIP3' },
};

const isSpecific = (kind = ''): kind is keyof typeof RULES => Object.hasOwn(RULES, kind);

/** Finds which rules a package's own METS claims, and checks that its profile and its type agree. */
export function profileOf(
  document: MetsDocument,
  mets: XmlElement,
  header: XmlElement | undefined,
  chosen: EarkVersion | undefined,
): Profile {
  const url = attribute(mets, 'PROFILE')?.trim() ?? '';
  const type = attribute(header, 'csip:OAISPACKAGETYPE');
  const [, named, numbers] = PROFILE.exec(url) ?? [];
  const stated = EARK_VERSIONS.find((version) => version === numbers?.replaceAll('-', '.'));
  // From 2.2.0 on, a SIP must name the version in its profile.
  const possible = named === 'SIP' && !numbers ? EARK_VERSIONS.slice(0, 2) : EARK_VERSIONS;
  const version = chosen ?? stated;
  const versions = version ? [version] : possible;
  if (isSpecific(named)) {
    if (header) document.needsTerm(RULES[named].type, header, 'csip:OAISPACKAGETYPE', [named]);
    if (named !== 'DIP' && version === '2.2.0' && stated !== version)
      document.report(RULES[named].profile, 'error', mets, `PROFILE must be that of the ${named} in version 2.2.0.`);
    return { kind: named, versions };
  }
  if (!isSpecific(type)) return { kind: 'CSIP', versions };
  if (named || url === EARLY_PROFILE) {
    const message = `The package is typed ${type}, but PROFILE claims only the common rules, so only those were applied.`;
    document.report(RULES[type].profile, 'warning', mets, message);
    return { kind: 'CSIP', versions };
  }
  // The Board's profiles for kinds of content build on these.
  if (!/^https?:\/\/cits\w+\.dilcis\.eu\//.test(url))
    document.report(RULES[type].profile, 'error', mets, `PROFILE is ${quoted(url)}, not that of an E-ARK ${type}.`);
  return { kind: type, versions };
}

/** AIPM4 to AIPM7, AIP27 and AIP28. The METS requirements of an AIP date from 2.2.0. */
export function checkAip(
  document: MetsDocument,
  mets: XmlElement,
  profile: Profile,
  seen: MetadataSections['seen'],
): void {
  const { tree, findings } = document;
  const warn = (rule: string, message: string) => document.report(rule, 'warning', mets, message);
  if (!seen.currentDescription) warn('AIPM4', 'No dmdSec has the STATUS CURRENT.');
  if (!seen.provenance)
    document.report('AIPM5', levelIn(profile, '2.2.0'), mets, 'No digiprovMD refers to provenance metadata.');
  else if (!seen.premis) warn('AIPM6', 'No provenance metadata has the MDTYPE PREMIS.');
  else if (!seen.premis3) warn('AIPM7', 'No PREMIS metadata has an MDTYPEVERSION that begins with 3.');
  if (tree.root === undefined) findings.error('AIP27', '.', 'The content of an AIP must lie in one folder.');
  if (tree.form === 'tar.gz') findings.warning('AIP28', '.', 'The tar file of an AIP should not be compressed.');
}

export function checkDip(document: MetsDocument, mets: XmlElement, seen: MetadataSections['seen']): void {
  document.needs('DIP1', mets, 'OBJID');
  if (seen.description && !seen.currentDescription)
    document.report('DIP4', 'warning', mets, 'No dmdSec has the STATUS CURRENT.');
}
