import { decodeText } from '../../formats/charset.js';
import type { CompoundFile } from '../../formats/compound-file.js';
import { encodingOfCodePage } from '../code-pages.js';
import type { Reading } from '../reading.js';

// Property ids ([MS-OXPROPS]).
const SUBJECT = '0037';
const PARTIES = ['0C1A', '0C1F', '0E04', '0E03'];
const BODY = '1000';
const RTF_BODY = '1009';
const HTML_BODY = '1013';
const ATTACHMENT = '3701';
const ATTACHMENT_NAME = '3707';
const MESSAGE_CODE_PAGE = 0x3ffd0003;

async function encodingOf(file: CompoundFile): Promise<string> {
  const properties = (await file.read('__properties_version1.0')) ?? Buffer.alloc(0);
  for (let at = 32; at + 16 <= properties.length; at += 16)
    if (properties.readUInt32LE(at) === MESSAGE_CODE_PAGE) return encodingOfCodePage(properties.readUInt32LE(at + 8));
  return encodingOfCodePage();
}

/** An Outlook message ([MS-OXMSG]), with the messages and files attached to it. */
export async function readOutlook(file: CompoundFile, reading: Reading): Promise<void> {
  const encoding = await encodingOf(file);
  const property = (folder: string, id: string, type: string) => file.read(`${folder}__substg1.0_${id}${type}`);
  async function textOf(folder: string, id: string) {
    const wide = await property(folder, id, '001F');
    const narrow = wide ? undefined : await property(folder, id, '001E');
    return narrow ? decodeText(narrow, encoding) : wide?.toString('utf16le');
  }
  reading.entitle((await textOf('', SUBJECT)) ?? '');
  // The message, each attachment and each attached message have a folder of properties.
  const folders = [...file.streams.keys()].flatMap((path) => /^(.*)__properties_version1\.0$/.exec(path)?.[1] ?? []);
  for (const folder of folders.sort()) {
    reading.timeLeft();
    for (const id of [SUBJECT, ...PARTIES]) reading.addWords(await textOf(folder, id));
    const body = await textOf(folder, BODY);
    const html = body ? undefined : await property(folder, HTML_BODY, '0102');
    reading.addWords(body);
    if (html) await reading.attach(html, 'the body');
    else if (!body && file.streams.has(`${folder}__substg1.0_${RTF_BODY}0102`))
      reading.cut ??= 'its body is only in compressed RTF, which is not read';
    const name = await textOf(folder, ATTACHMENT_NAME);
    const attachment = await property(folder, ATTACHMENT, '0102');
    reading.addWords(name);
    if (attachment) await reading.attach(attachment, name ?? 'without a name');
  }
}
