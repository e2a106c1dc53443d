import PostalMime, { type Address } from 'postal-mime';
import { MIB } from '../formats/bytes.js';
import { readPage } from '../formats/html/page.js';
import { mailTypeOf } from '../formats/mail-type.js';
import type { Reader, Reading } from './reading.js';

export const MESSAGE_LIMIT = 32 * MIB;
const SEPARATOR = '\nFrom ';
/** Enough to hold a separating line and the start of the header after it. */
const LOOK_AHEAD = 512;

const namesOf = (party: Address | undefined): string[] =>
  party ? [party.name, party.address ?? '', ...(party.group ?? []).flatMap(namesOf)] : [];

async function readMessage(bytes: Buffer, reading: Reading, isPage: boolean): Promise<void> {
  reading.timeLeft();
  const mail = await PostalMime.parse(bytes, { forceRfc822Attachments: true });
  const page = mail.html ? readPage(Buffer.from(mail.html), false) : undefined;
  reading.entitle(mail.subject ?? page?.title ?? '');
  reading.addWords([mail.subject, ...[mail.from, ...(mail.to ?? []), ...(mail.cc ?? [])].flatMap(namesOf)].join(' '));
  // Where there are both, the HTML holds every part, and the plain text may be a stub.
  reading.addWords(page?.text.toString() ?? mail.text);
  for (const { filename, mimeType, content, related } of mail.attachments) {
    // The other parts of a saved page are its images, styles and scripts.
    if (isPage && mimeType !== 'text/html') continue;
    if (!related) reading.addWords(filename ?? undefined);
    if (!/^(?:image|audio|video)\/|css|script|signature/.test(mimeType))
      await reading.attach(Buffer.from(content as ArrayBuffer), filename ?? mimeType);
  }
}

/** The messages of a mailbox of any size, each up to the limit. Anything else is one message. */
async function* messagesOf(input: AsyncIterable<Buffer>, isMailbox: boolean, reading: Reading): AsyncGenerator<Buffer> {
  let pieces: Buffer[] = [];
  let size = 0;
  const keep = (piece: Buffer) => {
    if (size < MESSAGE_LIMIT) pieces.push(piece.subarray(0, MESSAGE_LIMIT - size));
    size += piece.length;
    if (size > MESSAGE_LIMIT) reading.cut ??= `only the first ${MESSAGE_LIMIT / MIB} MiB of a message were read`;
  };
  const take = () => {
    const message = Buffer.concat(pieces);
    [pieces, size] = [[], 0];
    return isMailbox ? message.subarray(message.indexOf(10) + 1) : message;
  };
  function* split(bytes: Buffer, end: number) {
    let start = 0;
    for (
      let at = isMailbox ? bytes.indexOf(SEPARATOR) : -1;
      at >= 0 && at < end;
      at = bytes.indexOf(SEPARATOR, at + 1)
    ) {
      // Not every writer escapes a line of text that begins the same way.
      if (!/^From [^\n]*\n[!-9;-~]+:/.test(bytes.toString('latin1', at + 1, at + LOOK_AHEAD))) continue;
      keep(bytes.subarray(start, at + 1));
      start = at + 1;
      yield take();
    }
    keep(bytes.subarray(start, end));
  }
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of input) {
    reading.timeLeft();
    const bytes = Buffer.concat([rest, chunk]);
    const end = Math.max(0, bytes.length - LOOK_AHEAD);
    yield* split(bytes, end);
    rest = bytes.subarray(end);
    if (!isMailbox && size > MESSAGE_LIMIT) break;
  }
  yield* split(rest, rest.length);
  yield take();
}

/** A message, a mailbox, or a page saved as MHTML. */
export const readMail: Reader = async (body, reading) => {
  const type = mailTypeOf(body.bytes.toString('latin1', 0, 8192));
  for await (const message of messagesOf(body.stream(), type === 'application/mbox', reading))
    await readMessage(message[0] === 0xef ? message.subarray(3) : message, reading, type === 'multipart/related');
  return true;
};
