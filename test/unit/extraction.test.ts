import { deflateSync } from 'node:zlib';
import cfb from 'cfb';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { TEXT_LIMIT } from '../../lib/archive/text.js';
import { extractDocument } from '../../lib/extraction/extractor.js';
import { bufferBody, bufferSource } from '../../lib/formats/bytes.js';
import { sniffType } from '../../lib/formats/sniff.js';
import { tarOf, zipOf } from '../support/containers.js';
import { ingest, openStore } from '../support/fonds.js';

const extract = async (bytes: Buffer, timeLimit?: number) =>
  extractDocument(bufferBody(bytes), await sniffType(bytes), timeLimit);
const latin1 = (text: string) => Buffer.from(text, 'latin1');
const wide = (text: string) => Buffer.from(text, 'utf16le');
const shorts = (...values: number[]) => Buffer.from(new Uint16Array(values).buffer);
const longs = (...values: number[]) => Buffer.from(new Uint32Array(values).buffer);
const joined = (...parts: Buffer[]) => Buffer.concat(parts);

const streamOf = (content: string | Buffer, entries = '') => {
  const packed = deflateSync(content, { level: 1 }).toString('latin1');
  return `<<${entries}/Filter/FlateDecode/Length ${packed.length}>>stream\n${packed}\nendstream`;
};

function pdfOf(content: string | Buffer, trailer = '') {
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    '<</Type/Pages/Kids[3 0 R]/Count 1>>',
    '<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>',
    streamOf(content),
    '<</Title(Minutes)>>',
  ];
  const body = objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`).join('');
  return latin1(`%PDF-1.4\n${body}trailer<</Root 1 0 R/Info 5 0 R${trailer}>>\n%%EOF`);
}
const PDF = pdfOf('BT/F 12 Tf 50 700 Td(The har-)Tj 0 -14 Td(bour board met)Tj ET');

function compoundOf(streams: Record<string, Buffer>) {
  const file = cfb.utils.cfb_new();
  for (const [name, bytes] of Object.entries(streams)) cfb.utils.cfb_add(file, `/${name}`, bytes);
  return Buffer.from(cfb.write(file, { type: 'buffer' }));
}

/** Its two pieces are stored in the other order, one with a byte and one with two for each character. */
function wordOf(flags = 0) {
  const [first, second] = ['See \x13HYPERLINK "hidden"\x14the ca', 'fé\x15\rПривет'];
  const document = Buffer.alloc(5000);
  shorts(0xa5ec, 0xc1, 0, 0x409, 0, flags).copy(document);
  latin1(first).copy(document, 3000);
  wide(second).copy(document, 2000);
  const places = [0x40000000 + 6000, 2000].map((place) => joined(shorts(0), longs(place), shorts(0)));
  const pieces = joined(longs(0, first.length, first.length + second.length), ...places);
  longs(0, pieces.length + 5).copy(document, 0x1a2);
  return compoundOf({ WordDocument: document, '0Table': joined(Buffer.from([2]), longs(pieces.length), pieces) });
}

const cell = (type: number, ...data: Buffer[]) => joined(shorts(type, joined(...data).length), ...data);
const slideRecord = (version: number, type: number, data: Buffer) =>
  joined(shorts(version, type), longs(data.length), data);
const office = (parts: Record<string, string | Buffer>) => zipOf({ '[Content_Types].xml': '<Types/>', ...parts });
const TITLE = '<meta xmlns:dc="urn:dc"><dc:title>Minutes</dc:title></meta>';

const mailOf = (attachment: Buffer) =>
  latin1(
    [
      'From: =?iso-8859-1?Q?Ren=E9?= <r@example.org>\nSubject: =?utf-8?B?TWludXRlcw==?=',
      'Content-Type: multipart/mixed; boundary=b\n\n--b',
      'Content-Type: text/html; charset=iso-8859-1\nContent-Transfer-Encoding: quoted-printable\n',
      '<html><p>Gr=FC=\n=DFe</p>\n--b',
      'Content-Type: application/octet-stream; name=file.bin\nContent-Transfer-Encoding: base64\n',
      `${attachment.toString('base64')}\n--b--\n`,
    ].join('\n'),
  );

const DOCUMENTS: [string, Buffer, string, string?][] = [
  ['PDF', PDF, 'The harbour board met', 'Minutes'],
  ['Word 97', wordOf(), 'See the café Привет'],
  [
    'Word 2',
    joined(shorts(0xa5db, 45, 0, 0x419, 0, 0), longs(0, 0, 0, 32, 35), latin1('\xec\xe8\xf0 and formatting')),
    'мир',
  ],
  [
    'Word 2007',
    office({
      'docProps/core.xml': TITLE,
      'word/footnotes.xml': '<notes><p><t>note</t></p></notes>',
      'word/document.xml':
        '<d><p><t>har</t><t>bour</t><tab/><t>board</t><delText>gone</delText><instrText>PAGE</instrText></p><Fallback><t>again</t></Fallback></d>',
    }),
    'harbour board note',
    'Minutes',
  ],
  [
    'Excel 97',
    compoundOf({
      Workbook: joined(
        cell(0x809, shorts(0x600, 5)),
        cell(0xfc, longs(2, 2), shorts(6), latin1('\0abc')),
        cell(0x3c, latin1('\x01'), wide('где'), shorts(4), latin1('\0next')),
        cell(0x27e, shorts(0, 0, 0), longs((1234 << 2) | 3)),
      ),
    }),
    'abcгде next 12.34',
  ],
  [
    'Excel 2007',
    office({
      'xl/workbook.xml': '<w><sheet name="Dues"/></w>',
      'xl/sharedStrings.xml': '<sst><si><t>sh</t><t>ips</t></si></sst>',
      'xl/worksheets/sheet1.xml':
        '<s><c t="s"><v>0</v></c><c><f>1+1</f><v>2</v></c><c t="inlineStr"><t>boats</t></c></s>',
    }),
    'Dues ships 2 boats',
  ],
  [
    'PowerPoint 97',
    compoundOf({
      'PowerPoint Document': joined(
        slideRecord(15, 0x3e8, joined(slideRecord(0, 0xfa8, latin1('one\rtwo')), slideRecord(0, 0xfa0, wide('три')))),
        slideRecord(15, 0x3f8, slideRecord(0, 0xfa8, latin1('Click to edit'))),
      ),
    }),
    'one two три',
  ],
  [
    'PowerPoint 2007',
    office({ 'ppt/slides/slide10.xml': '<s><t>ten</t></s>', 'ppt/slides/slide2.xml': '<s><t>two</t></s>' }),
    'two ten',
  ],
  [
    'OpenDocument',
    zipOf({
      mimetype: 'application/vnd.oasis.opendocument.text',
      'META-INF/manifest.xml': '<manifest/>',
      'meta.xml': TITLE,
      'content.xml': '<d><tracked-changes><p>gone</p></tracked-changes><h>a<s/>b</h><p>har<span>bour</span></p></d>',
    }),
    'a b harbour',
    'Minutes',
  ],
  [
    'EPUB',
    zipOf({
      mimetype: 'application/epub+zip',
      'META-INF/container.xml': '<c><rootfiles><rootfile full-path="b/book.opf"/></rootfiles></c>',
      'b/book.opf':
        '<p><metadata><title>Minutes</title></metadata><manifest><item id="a" href="a.html"/><item id="z" href="z%20z.html"/></manifest><spine><itemref idref="z"/><itemref idref="a"/></spine></p>',
      'b/a.html': '<html><title/><p>last</p></html>',
      'b/z z.html': '<p>first&nbsp;of all</p>',
    }),
    'first of all last',
    'Minutes',
  ],
  [
    'RTF',
    latin1(
      String.raw`{\rtf1\ansi{\fonttbl{\f1\fcharset204 Arial;}{\f2\fcharset128 Mincho;}}{\info{\upr{\title ?}{\*\ud{\title Minutes}}}{\author X}}caf\'e9\par{\f1\'ec\'e8\'f0} {\f2\'95\\} ${'\\'}u8364?5{\*\other x}{\pict\bin1 }}{\deleted gone} \{\}}`,
    ),
    'café мир 表 €5 {}',
    'Minutes',
  ],
  ['a message', mailOf(PDF), 'Minutes René r@example.org Grüße file.bin The harbour board met', 'Minutes'],
  [
    'a mailbox',
    latin1(
      'From a Mon Jan 1\nSubject: one\n\nFrom here on\n\nFrom b Tue Jan 2\nSubject: two\nContent-Transfer-Encoding: base64\n\nd29yZA==\n',
    ),
    'one From here on two word',
    'one',
  ],
  [
    'an Outlook message',
    compoundOf({
      '__properties_version1.0': Buffer.alloc(32),
      '__substg1.0_0037001F': wide('Minutes'),
      '__substg1.0_1000001E': latin1('Grüße'),
      '__attach_version1.0_#00000000/__properties_version1.0': Buffer.alloc(8),
      '__attach_version1.0_#00000000/__substg1.0_37010102': PDF,
    }),
    'Minutes Grüße The harbour board met',
    'Minutes',
  ],
];

describe('text extraction', () => {
  it.each(DOCUMENTS)('reads %s, also when only its beginning is buffered', async (_, bytes, text, title) => {
    expect(await extract(bytes)).toEqual({ text, title });
    const { stream } = bufferBody(bytes);
    for (const seekable of [undefined, bufferSource(bytes)])
      expect((await extractDocument({ bytes: bytes.subarray(0, 128), whole: false, stream, seekable }, '')).text).toBe(
        text,
      );
  });

  it('leaves other content alone', async () => {
    for (const bytes of [
      zipOf({ 'a.txt': 'a' }),
      tarOf({ 'a.pdf': PDF }),
      latin1('Files begin with %PDF-1.4'),
      latin1('Date: today\n\nDiary'),
    ])
      expect(await extract(bytes)).toBeUndefined();
  });

  it('says that a document is encrypted', async () => {
    const key = `(${'k'.repeat(32)})`;
    const locked = pdfOf('', `/ID[(a)(a)]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O${key}/U${key}>>`);
    for (const bytes of [locked, wordOf(0x100), compoundOf({ EncryptedPackage: Buffer.alloc(9) })])
      await expect(extract(bytes)).rejects.toThrow('it is encrypted');
    expect(await extract(mailOf(locked))).toMatchObject({
      text: expect.stringMatching(/Grüße/),
      cut: expect.stringMatching(/file.bin: it is encrypted/),
    });
  });

  it('keeps the text before the damage', async () => {
    expect(await extract(latin1('{\\rtf1 some words {\\b mo'))).toMatchObject({
      text: 'some words mo',
      cut: 'it is cut short',
    });
  });

  it('stops just past the limit on text', async () => {
    const { text } = await extract(
      office({ 'word/document.xml': `<d>${'<p><t>word word</t></p>'.repeat(400_000)}</d>` }),
    );
    expect(text.length).toBeGreaterThan(TEXT_LIMIT);
    expect(text.length).toBeLessThan(TEXT_LIMIT * 1.1);
  });

  it('breaks off a page that takes too long, and reads the next document', async () => {
    const slow = pdfOf(`BT/F 12 Tf${'(a)Tj '.repeat(2_000_000)}ET`);
    expect((await extract(slow, 20)).cut).toMatch('stopped after');
    expect((await extract(PDF)).text).toBe('The harbour board met');
  });

  it('does not follow attachments without end', async () => {
    let mail = PDF;
    for (let depth = 0; depth < 6; depth++) mail = mailOf(mail);
    expect((await extract(mail)).cut).toMatch('attachments deep');
  });

  it('ends on any damage, with text or an error that gives a cause', () =>
    fc.assert(
      fc.asyncProperty(
        fc.constantFrom(...DOCUMENTS.map(([, bytes]) => bytes)),
        fc.array(fc.tuple(fc.nat(), fc.constantFrom(0, 1, 2, 127, 254, 255)), {
          minLength: 1,
          maxLength: 40,
          size: 'max',
        }),
        async (original, changes) => {
          const bytes = Buffer.from(original);
          for (const [at, value] of changes) bytes[at % bytes.length] = value;
          await extract(bytes).catch((error) => expect(error.constructor.name, error.stack).toBe('CorruptData'));
        },
      ),
      { numRuns: 400, seed: 1 },
    ));

  it('makes documents in a web archive searchable, and reports one that it cannot read', async () => {
    const records = [...DOCUMENTS.map(([, bytes]) => bytes), wordOf(0x100)].map((bytes, index) =>
      joined(
        latin1(
          `WARC/1.1\r\nWARC-Type: resource\r\nWARC-Date: 2020-01-01T00:00:00Z\r\nWARC-Target-URI: http://example.org/${index}\r\n`,
        ),
        latin1(`Content-Type: application/octet-stream\r\nContent-Length: ${bytes.length}\r\n\r\n`),
        bytes,
        latin1('\r\n\r\n'),
      ),
    );
    const { client } = await openStore();
    const job = await ingest(client, 'papers', [joined(...records)]);
    expect(job.problems).toMatchObject([{ level: 'skipped', cause: expect.stringContaining('it is encrypted') }]);
    for (const [index, [name, , text]] of DOCUMENTS.entries()) {
      const { hits } = await client.call('search', { collection: 'papers', q: `"${text}"` });
      expect(
        hits.map(({ url }) => url),
        name,
      ).toContain(`http://example.org/${index}`);
    }
  });
});
