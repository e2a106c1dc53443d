import { type DefaultTreeAdapterMap, parse } from 'parse5';

type Node = DefaultTreeAdapterMap['node'] & Record<string, never>;

const UNREAD = new Set(['script', 'style', 'iframe', 'noembed', 'noframes']);

/** Text with its white space removed: where Fonds parts words is its own choice, and is tested by itself. */
export const squeezed = (text: string) => text.replace(/[\0- \u00a0]/g, '');

/** What `readPage` must find, by parse5's tree. */
export function referencePage(html: string) {
  const links: string[] = [];
  const images: string[] = [];
  function textOf(node: Node): string {
    if (node.nodeName === '#text') return node.value;
    const attribute = (name: string) => node.attrs?.find((each) => each.name === name && !each.prefix)?.value;
    const text = UNREAD.has(node.nodeName) ? '' : ((node.content ?? node).childNodes ?? []).map(textOf).join('');
    if (node.nodeName === 'a' && attribute('href') !== undefined)
      links.push(`${attribute('href')} > ${squeezed(text)}`);
    if (node.nodeName === 'img' && attribute('src') !== undefined)
      images.push(`${attribute('src')} > ${attribute('alt')?.trim() ?? ''}`);
    return text;
  }
  const text = squeezed(textOf(parse(html, { scriptingEnabled: false }) as Node));
  return { text, links: links.sort(), images: images.sort() };
}

/** The same of Fonds's own reading. Order is left out, since a browser moves misplaced content out of tables. */
export const comparable = ({ text, links, images }) => ({
  text: squeezed(text.toString()),
  links: links.map((link) => `${link.reference} > ${squeezed(link.text)}`).sort(),
  images: images.map((image) => `${image.reference} > ${image.text}`).sort(),
});
