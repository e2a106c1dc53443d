import fc from 'fast-check';
import { expect, it } from 'vitest';
import { readPage } from '../../lib/formats/html/page.js';
import { Token, Tokeniser } from '../../lib/formats/html/tokeniser.js';
import { domainOf, LinkResolver } from '../../lib/formats/url.js';
import { comparable, referencePage } from '../support/page-reference.js';

const SEED = { seed: 20_270_102, numRuns: 4000 };
const read = (html: string) => readPage(Buffer.from(html));
const soup = (pieces: string) =>
  fc.array(fc.constantFrom(...pieces.split('|')), { maxLength: 30, size: 'max' }).map((all) => all.join(''));

const SYNTAX = soup(
  `<|>|</|/|/>|=|"|'| |\n|-|--|<!|<!--|-->|--!>|<?|<![CDATA[|]]>|&|&amp;|&lt|&notit;|&#x41;|&#233|é|x|<a|<A| href| HREF=|<img src=| alt=|</a>|<script>|<script |</script>|</SCRIPT |<style>|</style>|<title>|</title>|<textarea>|</textarea>|<xmp>|</xmp>|<iframe>|</iframe>|<noscript>|<!doctype html>`,
);

it('tokenises any syntax as parse5 does', () => {
  fc.assert(
    fc.property(SYNTAX, (html) => {
      expect(comparable(read(`<body>${html}`))).toEqual(referencePage(`<body>${html}`));
    }),
    SEED,
  );
});

it('ends and reopens links as a browser does, however tags are nested', () => {
  const tags = 'b i font p div ul li h1 h2 span button object dl dd'
    .split(' ')
    .flatMap((name) => [`<${name}>`, `</${name}>`]);
  const table = ['<table><tr><td>', '<table><td>', '</td></tr></table>', '</table>', '<td>', '<tr><td>'];
  fc.assert(
    fc.property(
      soup([...tags, ...table, '<a href=1>', '<a href=2>', '<a name=n>', '</a>', '<br>', 'x', 'y', 'z'].join('|')),
      (html) => {
        expect(comparable(read(html))).toEqual(referencePage(html));
      },
    ),
    SEED,
  );
});

it('covers any bytes with tokens, in order', () => {
  fc.assert(
    fc.property(
      fc.oneof(
        SYNTAX.map((html) => Buffer.from(html)),
        fc.uint8Array().map((bytes) => Buffer.from(bytes)),
      ),
      (bytes) => {
        const tokens = new Tokeniser(bytes);
        for (let end = 0; tokens.next() !== Token.End; end = tokens.end)
          expect([tokens.start, tokens.end > end]).toEqual([end, true]);
        expect(tokens.end).toBe(bytes.length);
      },
    ),
    SEED,
  );
});

it('parts words at blocks and not within a line, on one line', () => {
  const page = read(
    '<title> A\n&amp; B </title><p>one<b>word</b></p><ul><li>a&nbsp; b<li>c<br>d</ul><svg><title>e</title><style>.f{}</style><script/>g</svg>',
  );
  expect([page.title, String(page.text)]).toEqual(['A & B', 'A & B oneword a b c d e g']);
});

it('resolves links as the URL standard does, but for a bare origin', () => {
  const reference = soup("http://|https://|//|/|.|..|%2e|?|#|:|80|@|a|B|xn--|example.org|1|\\| |é|'|mailto:|=");
  const base = fc.constantFrom(
    'http://example.org/a/b?c#d',
    'https://user@example.org',
    'http://example.org:81/a/',
    'ftp://example.org/a',
    'urn:x',
  );
  fc.assert(
    fc.property(reference, base, (written, url) => {
      const resolved = new LinkResolver(url).resolve(written);
      expect([resolved, `${resolved}/`]).toContain(URL.parse(written, url)?.href ?? '');
    }),
    SEED,
  );
  expect(new LinkResolver('http://example.org/a/', '/base/').resolve('x')).toBe('http://example.org/base/x');
});

it.each([
  ['http://www.umiacs.umd.edu/', 'umd.edu'],
  ['HTTP://WWW.Example.CO.UK:8080/', 'example.co.uk'],
  ['http://someone.blogspot.com/', 'someone.blogspot.com'],
  ['http://www.city.kawasaki.jp/', 'city.kawasaki.jp'],
  ['http://example.org\\path.html', 'example.org'],
  ['http://bücher.de/', 'xn--bcher-kva.de'],
  ['http://192.0.2.7/', '192.0.2.7'],
  ['mailto:someone@example.org', ''],
])('takes the domain of %s', (url, domain) => {
  expect(domainOf(url)).toBe(domain);
});
