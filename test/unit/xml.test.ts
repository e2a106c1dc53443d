import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { childAt, ExternalEntity, escapeXml, readXml, textWithin } from '../../lib/formats/xml.js';

const read = (text: string) => readXml(Buffer.from(text));

describe('XML', () => {
  it('gives names, namespaces, lines and mixed text', async () => {
    const root = await read(
      '<a xmlns="urn:a" xmlns:x="urn:x">\r\n<x:b\n x:k="1" k="2">one <c>two</c><![CDATA[ <3]]></x:b></a>',
    );
    const inner = childAt(root, 'b');
    expect(inner).toMatchObject({ namespace: 'urn:x', line: 2, attributes: { '{urn:x}k': '1', k: '2' } });
    expect(root.attributes).toEqual({});
    expect(textWithin(root)).toBe('\none two <3');
  });

  it.each([
    ['UTF-8 with a mark', Buffer.from('\ufeff<a>é</a>')],
    ['UTF-16', Buffer.from('\ufeff<?xml version="1.0" encoding="UTF-16"?><a>é</a>', 'utf16le')],
    ['UTF-16, big end first', Buffer.from('\ufeff<a>é</a>', 'utf16le').swap16()],
    ['Latin-1', Buffer.from('<?xml version="1.0" encoding="ISO-8859-1"?><a>é</a>', 'latin1')],
  ])('reads %s, even a byte at a time', async (_, bytes) => {
    async function* trickle() {
      for (const byte of bytes) yield Buffer.from([byte]);
    }
    expect((await readXml(trickle())).text).toBe('é');
  });

  it('names the line of a fault', async () => {
    await expect(read('<a>\n<b>\n</a>')).rejects.toThrow(/^line 3: /);
    await expect(readXml(Buffer.from('<a>\né</a>', 'latin1'))).rejects.toThrow('line 2: the text is not valid utf-8');
    await expect(read('')).rejects.toThrow('empty');
  });

  it('expands internal entities, within a limit', async () => {
    expect((await read('<!DOCTYPE a SYSTEM "a.dtd" [<!ENTITY c "&#169; us">]><a>&c;</a>')).text).toBe('© us');
    const levels = Array.from({ length: 12 }, (_, n) => `<!ENTITY e${n + 1} "${`&e${n};`.repeat(10)}">`).join('');
    await expect(read(`<!DOCTYPE a [<!ENTITY e0 "ha">${levels}]><a>&e12;</a>`)).rejects.toThrow('expand past');
  });

  it('refuses external entities and endless nesting', async () => {
    await expect(read('<!DOCTYPE a [<!ENTITY x SYSTEM "other.txt">]><a>&x;</a>')).rejects.toThrow(ExternalEntity);
    await expect(read('<!DOCTYPE a [<!ENTITY % x SYSTEM "other.dtd">%x;]><a/>')).rejects.toThrow(ExternalEntity);
    await expect(read('<a>'.repeat(1000))).rejects.toThrow('nested');
  });

  it('reads back what was escaped', () =>
    fc.assert(
      fc.asyncProperty(fc.string({ unit: fc.constantFrom(...'a é&<>"\'\t\r\n]😀') }), async (text) => {
        const root = await read(`<a k="${escapeXml(text)}">${escapeXml(text)}</a>`);
        expect([root.attributes.k, root.text]).toEqual([text, text]);
      }),
    ));
});
