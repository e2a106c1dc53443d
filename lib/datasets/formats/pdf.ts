import { fileDataset } from '../files.js';

export const pdf = fileDataset({
  id: 'pdf-information',
  title: 'PDF files',
  description: 'Each file that was served as PDF.',
  // Illustrator files have the bytes of a PDF too. A package's file was never served.
  matches: ({ kind, mime, detected }) =>
    mime === 'application/pdf' || (kind === 'file' && detected === 'application/pdf'),
  sniffs: false,
});
