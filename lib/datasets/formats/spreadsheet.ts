import { fileDataset, filenameOf, oneOf } from '../files.js';

const isWorkbook = oneOf(
  'application/vnd.ms-excel*',
  'application/vnd.openxmlformats-officedocument.spreadsheetml.*',
  'application/vnd.oasis.opendocument.spreadsheet*',
  'application/vnd.sun.xml.calc*',
  'application/vnd.stardivision.calc',
  'application/vnd.ms-works',
  'application/vnd.lotus-1-2-3',
  'application/vnd.apple.numbers',
);
const isDelimited = oneOf('text/csv', 'text/tab-separated-values');

export const spreadsheet = fileDataset({
  id: 'spreadsheet-information',
  title: 'Spreadsheets',
  description: 'Each Excel, OpenDocument, Works, Lotus 1-2-3 or Numbers spreadsheet, and each CSV or TSV file.',
  matches: ({ detected, mime, url }) =>
    isWorkbook(detected) || isDelimited(mime) || (detected === 'text/plain' && /\.[ct]sv$/i.test(filenameOf(url))),
  varietyOf: ({ mime, detected = '' }) => (isDelimited(mime) ? mime : detected),
  telltale: 'table.csv',
});
