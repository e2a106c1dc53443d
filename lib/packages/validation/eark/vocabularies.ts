// The terms of the DILCIS Board's vocabularies for E-ARK 2.2.0 (CC BY 4.0), which include those of earlier versions.

export const CONTENT_CATEGORIES = [
  'Textual works – Print',
  'Textual works – Digital',
  'Textual works – Electronic Serials',
  'Digital Musical Composition (score-based representations)',
  'Musical Scores - Print',
  'Musical Scores - Digital',
  'Photographs – Print',
  'Photographs – Digital',
  'Other Graphic Images – Print',
  'Other Graphic Images – Digital',
  'Microforms',
  'Audio – On Tangible Medium (digital or analog)',
  'Audio – Media-independent (digital)',
  'Motion Pictures – Digital and Physical Media',
  'Video – File-based and Physical Media',
  'Software',
  'Software and Video Games',
  'Email',
  'Datasets',
  'Geospatial Data',
  'Geographic Information System (GIS) - Vector Data',
  'GIS Raster and Georeferenced Images',
  'GIS Vector and Raster Combined',
  'Non-GIS Cartographic',
  '2D and 3D Computer Aided Design',
  'Design (schematics, architectural drawings) - Print',
  'Scanned 3D Objects (output from photogrammetry scanning)',
  'Databases',
  'Websites',
  'Web Archives',
  'Collection',
  'Event',
  'Image',
  'Interactive resource',
  'Moving image',
  'Sound',
  'Still image',
  'Text',
  'Physical object',
  'Service',
  'Mixed',
  'Other',
  'OTHER',
];

const terms = (list: string) => list.trim().split(/\s+/);

/** The vocabulary and the schema spell the archival ones differently, so both are here. */
export const CONTENT_INFORMATION_TYPES = terms(`
  ERMS SIARD1 SIARD2 SIARDDK GeoData MIXED OTHER
  citscarchival_v1_0 cscarchival_v1_0 citcarchival_v1_0 citsarchival_v1_0 csarchival_v1_0
  citserms_v2_1 citserms_v3_0 citspremis_v1_0 cspremis_v1_0 citsehpj_v1_0 citsehpj_v2_0 citsehcr_v1_0
  citssiard_v1_0 citsgeospatial_v3_0 cits3dpm_v1_0`);

export const PACKAGE_TYPES = terms('SIP AIP DIP AIU AIC');
export const STATUSES = terms('CURRENT SUPERSEDED');
export const RECORD_STATUSES = terms('NEW SUPPLEMENT REPLACEMENT TEST VERSION DELETE OTHER');

// These are METS's own.

export const METADATA_TYPES = [
  ...terms(`
    MARC MODS EAD DC NISOIMG LC-AV VRA TEIHDR DDI FGDC LOM PREMIS PREMIS:OBJECT PREMIS:AGENT PREMIS:RIGHTS
    PREMIS:EVENT TEXTMD METSRIGHTS EAC-CPF LIDO OTHER`),
  'ISO 19115:2003 NAP',
];
export const CHECKSUM_TYPES = terms('Adler-32 CRC32 HAVAL MD5 MNP SHA-1 SHA-256 SHA-384 SHA-512 TIGER WHIRLPOOL');
export const AGENT_ROLES = terms('CREATOR EDITOR ARCHIVIST PRESERVATION DISSEMINATOR CUSTODIAN IPOWNER OTHER');
