import { CorruptData } from '../formats/streams.js';
import { readXml, textWithin, type XmlElement } from '../formats/xml.js';

/** A tool's output as the structure that it has, if it has one. */
export type Report = { json: unknown } | { xml: XmlElement } | { text: string };

export async function readReport(output: string | Buffer): Promise<Report> {
  const text = output.toString().trim();
  try {
    if (/^[[{]/.test(text)) return { json: JSON.parse(text) };
    if (text.startsWith('<')) return { xml: await readXml(Buffer.from(output)) };
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof CorruptData)) throw error;
  }
  return { text };
}

function inJson(value: unknown, path: string[]): string[] {
  if (Array.isArray(value)) return value.flatMap((member) => inJson(member, path));
  if (value === null || value === undefined) return [];
  const [key, ...rest] = path;
  if (key === undefined) return [typeof value === 'object' ? JSON.stringify(value) : String(value)];
  return typeof value === 'object' && Object.hasOwn(value, key) ? inJson(Reflect.get(value, key), rest) : [];
}

export const descendantsNamed = (element: XmlElement, name: string): XmlElement[] =>
  element.name === name ? [element] : element.children.flatMap((child) => descendantsNamed(child, name));

function inXml(root: XmlElement, key: string): string[] {
  const [path = '', attribute] = key.split('@');
  const elements = path
    .split('.')
    .reduce((found, name) => found.flatMap((element) => descendantsNamed(element, name)), [root]);
  return elements.map((element) => (attribute ? (element.attributes[attribute] ?? '') : textWithin(element)));
}

/**
 * The values that a key picks from a report: `streams.codec_name` in JSON, `identity@mimetype` or `fileinfo.size` in
 * XML, and in text what follows `key:` or `key=` on a line. No key picks every line.
 */
export function valuesIn(report: Report, output: string, key: string): string[] {
  const lines = () => output.split('\n');
  const labelled = (line: string) => {
    const [, label, value = ''] = /^([^:=]*)[:=](.*)/.exec(line) ?? [];
    return label?.trim() === key ? value : '';
  };
  const found = !key
    ? lines()
    : 'json' in report
      ? inJson(report.json, key.split('.'))
      : 'xml' in report
        ? inXml(report.xml, key)
        : lines().map(labelled);
  return [...new Set(found.map((value) => value.trim()).filter(Boolean))];
}
