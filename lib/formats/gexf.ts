import { escapeXml } from './xml.js';

export type Edge = [source: string, target: string, weight: number];

/** A name as XML can hold it, so that two names never become one id. */
export const nodeName = (name: string): string =>
  name.toWellFormed().replace(/[\0-\x1f\ufffe\uffff]/g, encodeURIComponent);

/** A directed, weighted graph in GEXF 1.2, which both Gephi and NetworkX read. Nodes and edges come in batches. */
export async function* gexfText(
  nodes: AsyncIterable<string[]>,
  edges: AsyncIterable<Edge[]>,
  tally: { rows: number },
): AsyncGenerator<string> {
  yield '<?xml version="1.0" encoding="UTF-8"?>\n<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n';
  yield '<graph mode="static" defaultedgetype="directed">\n<nodes>\n';
  for await (const names of nodes)
    yield names
      .map(escapeXml)
      .map((name) => `<node id="${name}" label="${name}"/>\n`)
      .join('');
  yield '</nodes>\n<edges>\n';
  const line = ([source, target, weight]: Edge) =>
    `<edge id="${tally.rows++}" source="${escapeXml(source)}" target="${escapeXml(target)}" weight="${weight}"/>\n`;
  for await (const batch of edges) yield batch.map(line).join('');
  yield '</edges>\n</graph>\n</gexf>\n';
}
