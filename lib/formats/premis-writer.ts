import { element, startTag, textElement, XML_DECLARATION, XSI } from './xml-writer.js';

/** A file, or with no `file` the package as a whole. Ids are URIs. */
export interface PremisObject {
  id: string;
  name?: string;
  file?: { size: number; sha256: string; mime: string; format?: { name: string; version?: string; puid: string } };
  /** The object that it was made from. */
  source?: string;
}

export interface PremisAgent {
  name: string;
  type: 'software' | 'person';
  version?: string;
}

export interface PremisEvent {
  id: string;
  /** From the Library of Congress's list of preservation event types. */
  type: string;
  time: string;
  outcome: string;
  detail: string;
  agents: PremisAgent[];
  objects: { id: string; role?: 'source' | 'outcome' }[];
}

type Several<T> = AsyncIterable<T> | Iterable<T>;

const within = (name: string, ...children: string[]) => element(name, {}, ...children);

const identifier = (name: string, type: string, value: string, ...more: string[]) =>
  within(
    `${name}Identifier`,
    textElement(`${name}IdentifierType`, type),
    textElement(`${name}IdentifierValue`, value),
    ...more,
  );

const agentId = ({ type, name, version }: PremisAgent) => `${type}:${name}${version ? ` ${version}` : ''}`;

function characteristics({ size, sha256, mime, format }: NonNullable<PremisObject['file']>): string {
  const designation = within(
    'formatDesignation',
    textElement('formatName', format?.name || mime),
    textElement('formatVersion', format?.version),
  );
  const registry = format
    ? within(
        'formatRegistry',
        textElement('formatRegistryName', 'PRONOM'),
        textElement('formatRegistryKey', format.puid),
      )
    : '';
  return within(
    'objectCharacteristics',
    within('fixity', textElement('messageDigestAlgorithm', 'SHA-256'), textElement('messageDigest', sha256)),
    textElement('size', size),
    within('format', designation, registry),
  );
}

function objectXml({ id, name, file, source }: PremisObject): string {
  const kind = textElement('relationshipType', 'derivation') + textElement('relationshipSubType', 'has source');
  return element(
    'object',
    { 'xsi:type': file ? 'file' : 'intellectualEntity' },
    identifier('object', 'URI', id),
    file ? characteristics(file) : '',
    textElement('originalName', name),
    source ? within('relationship', kind, identifier('relatedObject', 'URI', source)) : '',
  );
}

const eventXml = (event: PremisEvent) =>
  within(
    'event',
    identifier('event', 'local', event.id),
    textElement('eventType', event.type),
    textElement('eventDateTime', event.time),
    within('eventDetailInformation', textElement('eventDetail', event.detail)),
    within('eventOutcomeInformation', textElement('eventOutcome', event.outcome)),
    ...event.agents.map((agent) => identifier('linkingAgent', 'local', agentId(agent))),
    ...event.objects.map(({ id, role }) =>
      identifier('linkingObject', 'URI', id, textElement('linkingObjectRole', role)),
    ),
  );

/** A PREMIS 3 file, in pieces. It describes every agent that an event names. */
export async function* writePremis(
  objects: Several<PremisObject>,
  events: Several<PremisEvent>,
): AsyncGenerator<string> {
  yield XML_DECLARATION;
  yield startTag('premis', { xmlns: 'http://www.loc.gov/premis/v3', 'xmlns:xsi': XSI, version: '3.0' });
  for await (const object of objects) yield objectXml(object);
  const agents = new Map<string, PremisAgent>();
  for await (const event of events) {
    for (const agent of event.agents) agents.set(agentId(agent), agent);
    yield eventXml(event);
  }
  for (const [id, { name, type, version }] of agents) {
    const facts =
      textElement('agentName', name) + textElement('agentType', type) + textElement('agentVersion', version);
    yield within('agent', identifier('agent', 'local', id), facts);
  }
  yield '</premis>\n';
}
