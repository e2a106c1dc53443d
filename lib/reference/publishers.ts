const CSIP = 'https://earkcsip.dilcis.eu/schema/';
const SIP = 'https://earksip.dilcis.eu/schema/';
const CSIP_VOCABULARIES = [
  'AgentOtherType',
  'ContentCategory',
  'ContentInformationType',
  'FileGrpAndStructMapDivisionLabel',
  'NoteType',
  'OAISPackageType',
  'Status',
  'StructMapLabel',
  'StructMapType',
];

export const PRONOM_RELEASE = 122;

/** Where each reference file is published, and the name to install it under. */
export function publishedFiles(pronomRelease = PRONOM_RELEASE): { name: string; url: string }[] {
  const urls = [
    `https://cdn.nationalarchives.gov.uk/documents/DROID_SignatureFile_V${pronomRelease}.xml`,
    'https://www.nationalarchives.gov.uk/pronom/container-signature.xml',
    'https://www.loc.gov/standards/mets/mets.xsd',
    'https://www.loc.gov/standards/xlink/xlink.xsd',
    'https://www.loc.gov/standards/premis/v3/premis-v3-0.xsd',
    'https://www.loc.gov/ead/ead3.xsd',
    `${CSIP}DILCISExtensionMETS.xsd`,
    `${SIP}DILCISExtensionSIPMETS.xsd`,
    ...CSIP_VOCABULARIES.map((name) => `${CSIP}CSIPVocabulary${name}.xml`),
    `${SIP}SIPVocabularyRecordIDType.xml`,
    `${SIP}SIPVocabularyRecordStatus.xml`,
  ];
  return [
    ...urls.map((url) => ({ name: url.slice(url.lastIndexOf('/') + 1), url })),
    { name: 'ead2002.xsd', url: 'https://www.loc.gov/ead/ead.xsd' },
  ];
}
