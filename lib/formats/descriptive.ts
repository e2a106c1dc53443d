import { childAt, childrenNamed, textWithin, type XmlElement } from './xml.js';
import { element, textElement, XML_DECLARATION } from './xml-writer.js';

/** What a catalogue says of a package or a file, in Dublin Core's terms. */
export interface Description {
  title?: string;
  description?: string;
  date?: string;
  rights?: string;
  creator?: string[];
  subject?: string[];
  identifier?: string[];
}

/** The texts of a record's elements or labels, by their names in lower case. */
export type Statements = Map<string, string[]>;

export interface DescriptiveRecord {
  type: 'DC' | 'EAD' | 'OTHER';
  statements: Statements;
  /** The units of a finding aid that link to files. */
  components: { hrefs: string[]; statements: Statements }[];
}

export const DESCRIPTION_LIMITS = { text: 10_000, value: 500, values: 30 } as const;

const DC = 'http://purl.org/dc/elements/1.1/';
const OAI_DC = 'http://www.openarchives.org/OAI/2.0/oai_dc/';
const COMPONENT = /^c(?:\d\d)?$/;

/** The names under which each kind of record holds a term; the first that it has is used. */
const TERMS: Record<'DC' | 'EAD' | 'BagIt', Record<keyof Description, string>> = {
  DC: {
    title: 'title',
    description: 'description abstract',
    date: 'date created',
    rights: 'rights license',
    creator: 'creator',
    subject: 'subject',
    identifier: 'identifier',
  },
  EAD: {
    title: 'unittitle',
    description: 'abstract scopecontent',
    date: 'unitdate unitdatestructured',
    rights: 'userestrict',
    creator: 'origination',
    subject: 'subject',
    identifier: 'unitid',
  },
  BagIt: {
    title: 'title dc.title',
    description: 'external-description internal-sender-description',
    date: 'date',
    rights: 'rights',
    creator: 'creator source-organization',
    subject: 'subject',
    identifier: 'external-identifier internal-sender-identifier',
  },
};

const oneLine = (text: string) => text.replace(/\s+/g, ' ').trim();

export function addStatement(statements: Statements, name: string, text: string): void {
  const [key, value] = [name.trim().toLowerCase(), oneLine(text).slice(0, DESCRIPTION_LIMITS.text).toWellFormed()];
  const values = statements.get(key) ?? [];
  if (value && values.length < DESCRIPTION_LIMITS.values && !values.includes(value))
    statements.set(key, [...values, value]);
}

export function descriptionFrom(type: keyof typeof TERMS, statements: Statements): Description {
  const all = (term: keyof Description) =>
    TERMS[type][term]
      .split(' ')
      .map((name) => statements.get(name))
      .find(Boolean);
  const several = (term: keyof Description) =>
    all(term)?.map((value) => value.slice(0, DESCRIPTION_LIMITS.value).toWellFormed());
  return {
    title: several('title')?.[0],
    description: all('description')?.[0],
    date: several('date')?.[0],
    rights: several('rights')?.[0],
    creator: several('creator'),
    subject: several('subject'),
    identifier: several('identifier'),
  };
}

/** Paragraphs and the parts of a name are apart even where no space stands between them. A heading is no value. */
const textValue = (node: XmlElement): string =>
  node.text.trim() || node.children.length === 0
    ? textWithin(node)
    : node.children.flatMap((child) => (child.name === 'head' ? [] : textValue(child))).join(' ');

function readUnit(unit: XmlElement, components: DescriptiveRecord['components']): Statements {
  const statements: Statements = new Map();
  const hrefs: string[] = [];
  const visit = (node: XmlElement) => {
    const { name, attributes } = node;
    if (COMPONENT.test(name)) return void readUnit(node, components);
    const href = attributes.href ?? attributes['{http://www.w3.org/1999/xlink}href'];
    if (href && name.startsWith('dao')) hrefs.push(href);
    // An institution's own fields are `odd` elements that name their type.
    const label = name === 'odd' ? (attributes.localtype ?? attributes.type ?? name) : name;
    if (name !== 'dsc') addStatement(statements, label, textValue(node));
    for (const child of node.children) visit(child);
  };
  for (const child of unit.children) visit(child);
  if (hrefs.length > 0) components.push({ hrefs, statements });
  return statements;
}

/** Reads EAD 2002, EAD3, or Dublin Core in any wrapper. Of other XML it takes the elements that hold only text. */
export function readDescriptive(root: XmlElement): DescriptiveRecord {
  const components: DescriptiveRecord['components'] = [];
  if (root.name === 'ead') {
    const statements = readUnit(childAt(root, 'archdesc') ?? root, components);
    const titles = childAt(childAt(root, 'control') ?? childAt(root, 'eadheader'), 'filedesc', 'titlestmt');
    for (const title of childrenNamed(titles, 'titleproper')) addStatement(statements, 'unittitle', textValue(title));
    return { type: 'EAD', statements, components };
  }
  const record: DescriptiveRecord = { type: 'OTHER', statements: new Map(), components };
  const visit = (node: XmlElement) => {
    if (node.namespace.startsWith('http://purl.org/dc/') || node.name === 'simpledc') record.type = 'DC';
    if (node.children.length === 0) addStatement(record.statements, node.name, node.text);
    for (const child of node.children) visit(child);
  };
  visit(root);
  return record;
}

/** `more` are further elements by name, such as `relation`. */
export function writeDublinCore(description: Description, more: Record<string, string[] | undefined> = {}): string {
  const elements = [...Object.entries(description), ...Object.entries(more)].flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => textElement(`dc:${name}`, value)),
  );
  return XML_DECLARATION + element('oai_dc:dc', { 'xmlns:oai_dc': OAI_DC, 'xmlns:dc': DC }, ...elements);
}
