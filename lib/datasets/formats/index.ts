export * from './audio.js';
export * from './image.js';
export * from './pdf.js';
export * from './presentation.js';
export * from './spreadsheet.js';
export * from './video.js';
export * from './word-processor.js';
