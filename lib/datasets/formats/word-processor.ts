import { fileDataset, oneOf } from '../files.js';

const isDocument = oneOf(
  'application/msword',
  'application/vnd.ms-word.*',
  'application/vnd.openxmlformats-officedocument.wordprocessingml.*',
  'application/rtf',
  'application/vnd.oasis.opendocument.text*',
  'application/vnd.sun.xml.writer*',
  'application/vnd.stardivision.writer',
  'application/vnd.wordperfect',
  'application/vnd.apple.pages',
  'application/vnd.kde.kword',
  'application/x-kword',
  'application/vnd.lotus-wordpro',
  'application/macwriteii',
  'application/vnd.ms-works',
);

export const wordProcessor = fileDataset({
  id: 'word-document-information',
  title: 'Word-processor documents',
  description: 'Each Word, RTF, OpenDocument, WordPerfect, Pages, KWord, Word Pro, MacWrite II or Works document.',
  matches: ({ detected }) => isDocument(detected),
});
