import type { Content } from '../archive/content.js';
import { toUtf8 } from '../formats/charset.js';
import { once, type RowContext, text } from './dataset.js';
import { fileDataset } from './files.js';
import { noteCut } from './pages.js';

async function sourceOf(content: Content, context: RowContext): Promise<(Buffer | string)[]> {
  const { bytes } = await content.body();
  if (bytes.length > 0 && (await content.isBinary())) {
    context.report('skipped', `${content.item.url} is served as text but is not, so its content is left empty`);
    return [''];
  }
  await once(content, context, noteCut);
  return [await toUtf8(bytes, await content.encoding())];
}

const textFiles = (name: string, label: string, extension: string, served: RegExp) =>
  fileDataset({
    id: `${name}-file-information`,
    group: 'text-files',
    title: `${label} files`,
    category: 'Text',
    description: `Each file that was served as ${label}, with its content.`,
    matches: ({ mime }) => served.test(mime),
    sniffs: false,
    varietyOf: undefined,
    extension,
    contents: { columns: [text('content', 'The text of the file, with any markup')], cells: sourceOf },
  });

export const TEXT_FILE_DATASETS = [
  textFiles('css', 'CSS', 'css', /text\/css/),
  textFiles('html', 'HTML', 'html', /text\/html/),
  textFiles('js', 'JavaScript', 'js', /javascript/),
  textFiles('json', 'JSON', 'json', /json/),
  { ...textFiles('plain-text', 'plain text', 'txt', /text\/plain/), title: 'Plain-text files' },
  // Not the ZIP files of `openxmlformats` and `vnd.sun.xml`.
  textFiles('xml', 'XML', 'xml', /[/+-]xml(?:$|-)/),
];
