import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, test } from 'vitest';
import { bufferSource } from '../../lib/formats/bytes.js';
import { identifyFormat } from '../../lib/formats/pronom/identify.js';
import { readByteSignatures } from '../../lib/formats/pronom/signature-files.js';
import { readXml } from '../../lib/formats/xml.js';
import { publishedFiles } from '../../lib/reference/publishers.js';
import { fonds, tempFile, tempFolder } from '../support/fonds.js';

const part = (position: number, hex: string, offsets = '', fragments = '') =>
  `<SubSequence Position="${position}" SubSeqMinOffset="0" ${offsets}><Sequence>${hex}</Sequence>${fragments}</SubSequence>`;
const AT_EDGE = 'SubSeqMaxOffset="0"';
const sequence = (reference: string, parts: string) => `<ByteSequence Reference="${reference}">${parts}</ByteSequence>`;
const digit = '<RightFragment Position="1" MinOffset="1" MaxOffset="2">[30:39]</RightFragment>';
const manyGaps = [1, 2, 3, 4, 5, 6].map((position) => part(position, position < 6 ? '61' : '62')).join('');

const SIGNATURES = `<FFSignatureFile Version="1"><InternalSignatureCollection>
  <InternalSignature ID="1">${sequence('BOFoffset', part(1, '0151', AT_EDGE))}</InternalSignature>
  <InternalSignature ID="2">${sequence('BOFoffset', part(1, '0151', AT_EDGE, digit))}
    ${sequence('EOFoffset', part(1, '5A', 'SubSeqMaxOffset="1"'))}</InternalSignature>
  <InternalSignature ID="3">${sequence('Variable', manyGaps)}</InternalSignature>
  </InternalSignatureCollection><FileFormatCollection>
  <FileFormat ID="1" PUID="test/1" Name="Q"><InternalSignatureID>1</InternalSignatureID></FileFormat>
  <FileFormat ID="2" PUID="test/2" Name="Q" Version="2" MIMEType="application/q"><InternalSignatureID>2</InternalSignatureID>
    <HasPriorityOverFileFormatID>1</HasPriorityOverFileFormatID></FileFormat>
  <FileFormat ID="3" PUID="test/3" Name="Gaps"><InternalSignatureID>3</InternalSignatureID></FileFormat>
  <FileFormat ID="4" PUID="x-fmt/111" Name="Text"/>
  </FileFormatCollection></FFSignatureFile>`;

test('gaps, both ends and priorities decide, and no file makes the matcher backtrack', async () => {
  const bytes = readByteSignatures(await readXml(Buffer.from(SIGNATURES)));
  const identify = (text: string) => identifyFormat({ bytes }, bufferSource(Buffer.from(text)));
  expect(await identify(`\x01Q--7${'.'.repeat(1e6)}Z\n`)).toMatchObject({
    puid: 'test/2',
    mime: 'application/q',
    others: undefined,
  });
  for (const text of ['\x01Q7--Z', '\x01Q---7Z', '\x01Q-7Z..']) expect((await identify(text)).puid).toBe('test/1');
  expect(await identify('a.a.a.a.a.b')).toMatchObject({ puid: 'test/3', basis: 'signature' });
  expect(await identify('a'.repeat(500_000))).toMatchObject({ puid: 'x-fmt/111', basis: 'text' });
  expect(await identify('')).toMatchObject({ basis: 'empty' });
});

test('files are identified without signatures, and better once those are downloaded', async () => {
  const home = ['--home', tempFolder(), '--json'];
  const file = tempFile('a.bin', '\x01Q-7Z');
  expect((await fonds(['identify', file, ...home])).json()).toEqual({
    path: file,
    size: 5,
    mime: 'application/octet-stream',
    basis: 'sniffed',
  });

  const served = {
    [`/${publishedFiles()[0].name}`]: SIGNATURES,
    '/mets.xsd': '<html>Sign in first</html>',
    '/xlink.xsd': '<schema/>',
  };
  const mirror = createServer(({ url }, response) => response.writeHead(served[url] ? 200 : 404).end(served[url]));
  await once(mirror.listen(0, '127.0.0.1'), 'listening');
  const install = await fonds(['reference', 'install', '--from', `http://127.0.0.1:${mirror.address().port}`, ...home]);
  mirror.close();
  expect([install.code, install.json().map(({ name }) => name)]).toEqual([1, [publishedFiles()[0].name, 'xlink.xsd']]);
  expect(install.stderr).toMatch(/mets\.xsd cannot be installed: its root element is html/);
  expect(install.stderr).toMatch(/ead3\.xsd cannot be fetched: the server answered 404/);
  expect((await fonds(['identify', file, ...home])).json()).toMatchObject({ puid: 'test/2', version: '2' });
});
