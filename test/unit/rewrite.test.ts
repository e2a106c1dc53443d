import { expect, it } from 'vitest';
import { rewriteCss } from '../../lib/replay/rewrite/css.js';
import { asUtf8, rewriteHtml } from '../../lib/replay/rewrite/html.js';
import { Links } from '../../lib/replay/rewrite/links.js';

const links = () => new Links('/c/2020', 'https://a.example/d/p');
const page = (html: string, more = {}) =>
  rewriteHtml(Buffer.from(html), { links: links(), assets: '/_/', insert: '', decode: asUtf8, ...more }).toString();
/** `{mp}` stands for the archive's prefix with that modifier. */
const expanded = (text: string) => text.replace(/\{([a-z]{2,3})\}/g, '/c/2020$1_/https://a.example');

it.each([
  ['<A HREF=../../x>', '<A HREF="{mp}/x">'],
  ["<a href=' ?a=1&amp;b=2|3#f|g '>", "<a href='{mp}/d/p?a=1&amp;b=2%7c3#f|g'>"],
  ['<a href="&#x2F;&#x2F;a.example/é\'">', '<a href="{mp}/%C3%A9&#39;">'],
  ['<base href="/b/"><base href="/z/"><img src=i>', '<base href="{mp}/b/"><base href="{mp}/z/"><img src="{im}/b/i">'],
  ['<img srcset="a,b 1x,c, data:,x 3x">', '<img srcset="{im}/d/a,b 1x,{im}/d/c, data:,x 3x">'],
  ['<link href=s rel="Stylesheet" integrity=x>', '<link href="{cs}/d/s" rel="Stylesheet" data-archived-integrity=x>'],
  ['<script src=m type=module></script>', '<script src="{esm}/d/m" type=module></script>'],
  ['<meta content="3;URL=\'/n\'" http-equiv=Refresh>', '<meta content="3; url={mp}/n" http-equiv=Refresh>'],
  ['<p style="background:url(&quot;/i&quot;)">', '<p style="background:url(&#34;{oe}/i&#34;)">'],
  ['<noscript><img src=/i></noscript>', '<noscript><img src="{im}/i"></noscript>'],
  ['<svg><use xlink:href="/s#i"/></svg>', '<svg><use xlink:href="{mp}/s#i"/></svg>'],
  ['<style>p{x:url(/\\3c /style>?é)}</style>', '<style>p{x:url({oe}/%3C/style%3E?\\0000e9 )}</style>'],
])('rewrites %s', (html, expected) => expect(page(html)).toBe(expanded(expected)));

it.each([
  '<a href="#top"><a href=""><a href="mailto:a@b.example"><a href="javascript:void(0)"><a href="http://[">',
  '<!-- <a href="/x"> --><textarea><a href="/x"></textarea><input value="/x">',
  '<script type="application/ld+json">{"location": "/x"}</script>',
  '<p>cut <a href="/x',
])('leaves %s alone', (html) => expect(page(html)).toBe(html));

it.each([
  ['\ufeff<!doctype html><!-- c --><html>\n<head>|<title>', 'after the head'],
  ['\ufeff|text', 'after a byte-order mark'],
  ['<html>|<frameset>', 'before a frameset'],
])('puts the insert in %j, %s', (marked) => expect(page(marked.replace('|', ''), { insert: '|' })).toBe(marked));

it('keeps XHTML well-formed', () => {
  const result = page('<script src="/s"/><a href="/x"/><script>if (1 &lt; 2) location = 3</script>', { isXml: true });
  expect(result).toContain(expanded('<a href="{mp}/x"/>'));
  expect(page('<script>if (1 &lt; 2) top.x()</script>', { isXml: true })).toMatch(
    /^<script><!\[CDATA\[.*1 < 2.*\]\]><\/script>$/s,
  );
});

it.each([
  ['@import "s";@import URL( t ) print;', '@import "{cs}/d/s";@import URL( {cs}/d/t ) print;'],
  ['a{b:image-set("i" type("image/png"));content:"j"}', 'a{b:image-set("{oe}/d/i" type("image/png"));content:"j"}'],
  ['a{b:url("i(1)")}', 'a{b:url("{oe}/d/i\\000028 1\\000029 ")}'],
  ['/* url(/i) */a{content:"url(/i)";fill:url(#g);b:url("data:,<x y=\'url(/i)\'>")}', undefined],
  ['@namespace svg url(http://www.w3.org/2000/svg);', undefined],
])('rewrites the style %s', (css, expected) => expect(rewriteCss(css, links())).toBe(expanded(expected ?? css)));

it('rewrites a playlist', () => {
  const playlist = links().rewritePlaylist('#EXT-X-KEY:URI="/k"\r\n#EXTINF:1,\r\n1.ts\r\n');
  expect(playlist).toBe(expanded('#EXT-X-KEY:URI="{oe}/k"\r\n#EXTINF:1,\r\n{oe}/d/1.ts\r\n'));
});
