import { fileDataset } from '../files.js';

export const video = fileDataset({
  id: 'video-information',
  title: 'Video files',
  description: 'Each file whose bytes show that it is video.',
  matches: ({ detected }) => detected.startsWith('video/') || detected === 'application/vnd.rn-realmedia',
});
