import { fileDataset, oneOf } from '../files.js';

const isPresentation = oneOf(
  'application/vnd.ms-powerpoint*',
  'application/vnd.openxmlformats-officedocument.presentationml.*',
  'application/vnd.oasis.opendocument.presentation*',
  'application/vnd.sun.xml.impress*',
  'application/vnd.apple.keynote',
);

export const presentation = fileDataset({
  id: 'powerpoint-information',
  title: 'Presentations',
  description: 'Each PowerPoint, OpenDocument, Impress or Keynote presentation.',
  matches: ({ detected }) => isPresentation(detected),
});
