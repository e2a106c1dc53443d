import { type Edge, gexfText, nodeName } from '../formats/gexf.js';
import { Counter, sums } from './counter.js';
import type { Chart, RowSource, TextFile } from './dataset.js';
import type { Scratch } from './row-writer.js';

/** A table of links as a graph. Rows with the same two ends become one edge, with their weights added. */
export function gexfFile(id: string, chart: Chart & { kind: 'network' }, rows: RowSource, scratch: Scratch): TextFile {
  async function* text(tally: { rows: number }) {
    const [nodes, edges] = [new Counter(scratch), new Counter(scratch)];
    for await (const batch of rows()) {
      for (const row of batch) {
        // No control character is left in a name.
        const edge = [row[chart.source], row[chart.target]].map((name = '') => nodeName(name)).join('\x01');
        edges.add(edge, chart.weight === undefined ? 1 : Number(row[chart.weight]));
      }
      await edges.drain();
    }
    const { keys } = await edges.finish();
    async function* weighted() {
      for await (const counts of sums(scratch, keys))
        yield counts.map(([ends, weight]) => [...ends.split('\x01'), weight] as Edge);
    }
    for await (const batch of weighted()) {
      for (const [source, target] of batch) for (const name of [source, target]) nodes.add(name);
      await nodes.drain();
    }
    async function* names() {
      for await (const counts of sums(scratch, (await nodes.finish()).keys)) yield counts.map(([name]) => name);
    }
    yield* gexfText(names(), weighted(), tally);
  }
  return { name: `${id}.gexf`, type: 'application/gexf+xml', text };
}
