import { imageSize } from 'image-size';
import { integer } from '../dataset.js';
import { fileDataset } from '../files.js';

function dimensionsOf(bytes: Buffer): number[] {
  try {
    // On a view of a larger buffer, the library reads past the end of an image that is cut short.
    const { width, height } = imageSize(new Uint8Array(bytes));
    return [width, height].map((length) => (Number.isSafeInteger(Math.round(length)) ? Math.round(length) : 0));
  } catch {
    return [0, 0];
  }
}

export const image = fileDataset({
  id: 'image-information',
  title: 'Images',
  description: 'Each file whose bytes show that it is an image, with its size.',
  matches: ({ detected }) => detected.startsWith('image/'),
  details: {
    columns: [
      integer('width', 'In pixels; 0 if it cannot be read'),
      integer('height', 'In pixels; 0 if it cannot be read'),
    ],
    cells: async (content) => dimensionsOf((await content.body()).bytes),
  },
});
