import { fileDataset } from '../files.js';

export const audio = fileDataset({
  id: 'audio-information',
  title: 'Audio files',
  description: 'Each file whose bytes show that it is audio.',
  matches: ({ detected }) => detected.startsWith('audio/'),
});
