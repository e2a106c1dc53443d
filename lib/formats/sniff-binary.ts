import { fileTypeFromBuffer } from 'file-type/core';
import { bufferSource } from './bytes.js';
import { CompoundFile } from './compound-file.js';
import { isZip } from './zip.js';

/** Where Apache Tika's name differs from that of file-type. */
const TIKA_NAMES: Record<string, string> = {
  'application/eps': 'application/postscript',
  'audio/aiff': 'audio/x-aiff',
  'audio/flac': 'audio/x-flac',
  'audio/wav': 'audio/vnd.wave',
  'audio/x-m4a': 'audio/mp4',
  'audio/x-ms-asf': 'audio/x-ms-wma',
  'image/x-icon': 'image/vnd.microsoft.icon',
  'video/matroska': 'video/x-matroska',
  'video/vnd.avi': 'video/x-msvideo',
};

/** Signatures that file-type lacks or mistakes, for bytes read as Latin-1. */
const SIGNATURES: [RegExp, string][] = [
  [/^\xffWPC.{4}\x01\x0a/s, 'application/vnd.wordperfect'],
  [/^WordPro[\0\r]/, 'application/vnd.lotus-wordpro'],
  [/^\0\0\x02\0[\x04-\x06]\x04|^\0\0\x1a\0[\0-\x05]\x10/, 'application/vnd.lotus-1-2-3'],
  [/^\xff\0\x02\0\x04\x04/, 'application/vnd.ms-works'],
  [/^\0\x2e\0\x2e\0\0/, 'application/macwriteii'],
  [/^(?:[\x9b\xdb]\xa5[\x21\x2d]\0|\xfe\x37\0[\x1c\x23])/, 'application/msword'],
  [/^\x09[\0\x02\x04][\x04\x06]\0..[\x10\x20\x40]\0/s, 'application/vnd.ms-excel'],
  [/^\.ra\xfd/, 'audio/x-pn-realaudio'],
  [/^\.snd\0\0/, 'audio/basic'],
];

/** By the name of a stream at the top of an OLE2 file. The first that fits wins. */
const OLE_STREAMS: [RegExp, string][] = [
  [/^WksSSWorkBook$/i, 'application/vnd.ms-works'],
  [/^WordDocument$/i, 'application/msword'],
  [/^(?:Work)?book$/i, 'application/vnd.ms-excel'],
  [/^(?:PowerPoint Document|PP40)$/i, 'application/vnd.ms-powerpoint'],
  [/^VisioDocument$/i, 'application/vnd.visio'],
  [/^__substg1\.0_/, 'application/vnd.ms-outlook'],
  [/^Quill$/, 'application/x-mspublisher'],
  [/^(?:MatOST|MN0|SPELLING)$/, 'application/vnd.ms-works'],
  [/^PerfectOffice_MAIN$/, 'application/vnd.wordperfect'],
  [/^StarWriterDocument$/, 'application/vnd.stardivision.writer'],
  [/^StarCalcDocument$/, 'application/vnd.stardivision.calc'],
  [/^EncryptedPackage$/, 'application/x-tika-ooxml-protected'],
];

/** How the main streams begin, which mostly come first. For a file whose directory is not among the bytes. */
const OLE_OPENINGS: [RegExp, string][] = [
  [/^[\xec\xdc]\xa5/, 'application/msword'],
  [/^\x09\x08[\x08\x10]\0/, 'application/vnd.ms-excel'],
  [/^(?:\x0f\0\xe8\x03|..[\x1a-\x1f]\xf0)/s, 'application/vnd.ms-powerpoint'],
];

const firstFit = (table: [RegExp, string][], texts: string[]) =>
  table.find(([pattern]) => texts.some((text) => pattern.test(text)))?.[1];

async function oleType(bytes: Buffer): Promise<string> {
  const file = await CompoundFile.open(bufferSource(bytes)).catch(() => undefined);
  // The streams of embedded documents lie deeper.
  const names = new Set([...(file?.streams.keys() ?? [])].map((path) => path.replace(/\/.*/s, '')));
  return (
    firstFit(OLE_STREAMS, [...names]) ??
    firstFit(OLE_OPENINGS, [bytes.toString('latin1', 512, 516)]) ??
    'application/x-tika-msoffice'
  );
}

/** By the names of entries, which a ZIP file holds uncompressed. */
const ZIP_NAMES: [name: string, type: string][] = [
  ['word/document.xml', 'application/vnd.openxmlformats-officedocument.wordprocessingml.document'],
  ['xl/workbook.xml', 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet'],
  ['xl/workbook.bin', 'application/vnd.ms-excel.sheet.binary.macroenabled.12'],
  ['ppt/presentation.xml', 'application/vnd.openxmlformats-officedocument.presentationml.presentation'],
  ['index.apxl', 'application/vnd.apple.keynote'],
  ['Index/Slide', 'application/vnd.apple.keynote'],
  ['Index/Tables/', 'application/vnd.apple.numbers'],
  ['Index/Document.iwa', 'application/vnd.apple.pages'],
];

function zipType(bytes: Buffer): string | undefined {
  const names: string[] = [];
  for (
    let at = 0;
    at >= 0 && at + 30 < bytes.length && names.length < 2000;
    at = bytes.indexOf('PK\x03\x04', at + 30)
  ) {
    const end = at + 30 + bytes.readUInt16LE(at + 26);
    const name = bytes.toString('latin1', at + 30, Math.min(end, at + 100));
    const content = end + bytes.readUInt16LE(at + 28);
    if (name === 'mimetype' && at === 0)
      return /^application\/[a-z\d.+-]{1,100}/.exec(bytes.toString('latin1', content, content + 120))?.[0];
    names.push(name);
    // The entries of a ZIP file that is stored within this one are not its own.
    at = content + bytes.readUInt32LE(at + 18) - 30;
  }
  return ZIP_NAMES.find(([start]) => names.some((name) => name.startsWith(start)))?.[1];
}

/** The type of bytes that are not plain text or markup, if they are of a known format. */
export async function binaryType(bytes: Buffer): Promise<string | undefined> {
  const start = bytes.toString('latin1', 0, 1024);
  if (start.startsWith('\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1')) return oleType(bytes);
  const found =
    firstFit(SIGNATURES, [start]) ??
    (await fileTypeFromBuffer(bytes).catch(() => undefined))?.mime.replace(/;.*/, '').toLowerCase();
  if (isZip(bytes) && (found ?? 'application/zip') === 'application/zip') return zipType(bytes) ?? 'application/zip';
  // Readers allow anything before a PDF's header, within the first kilobyte.
  if (!found) return /%PDF-\d/.test(start) ? 'application/pdf' : undefined;
  return TIKA_NAMES[found] ?? found;
}
