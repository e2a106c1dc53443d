import { escapeXml } from './xml.js';

export type Attributes = Record<string, string | number | undefined>;

export const XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n';
export const XSI = 'http://www.w3.org/2001/XMLSchema-instance';

function attributesOf(attributes: Attributes): string {
  let text = '';
  for (const name in attributes) {
    const value = attributes[name];
    if (value !== undefined && value !== '') text += ` ${name}="${escapeXml(String(value))}"`;
  }
  return text;
}

/** Attributes without a value are left out. */
export const startTag = (name: string, attributes: Attributes = {}): string => `<${name}${attributesOf(attributes)}>\n`;

/** An element around markup. */
export function element(name: string, attributes: Attributes, ...children: string[]): string {
  const content = children.join('');
  return content ? `${startTag(name, attributes)}${content}</${name}>\n` : `<${name}${attributesOf(attributes)}/>\n`;
}

/** An element around text, or nothing if there is no text. */
export const textElement = (name: string, text: string | number | undefined, attributes: Attributes = {}): string =>
  text === undefined || text === '' ? '' : `<${name}${attributesOf(attributes)}>${escapeXml(String(text))}</${name}>\n`;
