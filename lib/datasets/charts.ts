import type { Cell } from '../formats/csv.js';
import { compareText } from '../formats/streams.js';
import { hostOf } from '../formats/url.js';
import type { Chart } from './dataset.js';

/** Labels, or for a network the two ends of edges with a space between; the heaviest first. */
export type Weights = [label: string, weight: number][];

export interface ChartData {
  kind: Chart['kind'] | 'none';
  values: { label: string; count: number }[];
  nodes: { id: string; weight: number }[];
  edges: { source: string; target: string; weight: number }[];
}

export const NO_CHART: ChartData = { kind: 'none', values: [], nodes: [], edges: [] };

/** A chart shows only the heaviest, so the light ones are forgotten on the way. */
const KEPT = 2000;
const SHOWN = { bars: 10, doughnut: 5, nodes: 50, edges: 150 };

const add = (weights: Map<string, number>, label: string, weight: number) =>
  weights.set(label, (weights.get(label) ?? 0) + weight);

const heaviest = (weights: Map<string, number>, count: number): Weights =>
  [...weights].sort((a, b) => b[1] - a[1] || compareText(a[0], b[0])).slice(0, count);

export function addWeights(some: Weights, more: Weights): Weights {
  const sums = new Map(some);
  for (const [label, weight] of more) add(sums, label, weight);
  return heaviest(sums, KEPT);
}

/** Weighs the rows of a table for its chart. */
export class ChartTally {
  private weights = new Map<string, number>();
  private source = { url: '', host: '' };

  constructor(private readonly chart: Chart) {}

  add(row: readonly Cell[]): void {
    const { chart, weights } = this;
    if (chart.kind === 'bars') add(weights, String(row[0]), Number(row.at(-1)));
    else if (chart.kind === 'doughnut') add(weights, String(row[chart.label]), 1);
    else if (chart.weight !== undefined)
      add(weights, `${row[chart.source]} ${row[chart.target]}`, Number(row[chart.weight]));
    else {
      const url = String(row[chart.source]);
      if (url !== this.source.url) this.source = { url, host: hostOf(url) };
      const [source, target] = [this.source.host, hostOf(String(row[chart.target]))];
      if (source && target && source !== target) add(weights, `${source} ${target}`, 1);
    }
    if (weights.size > 10 * KEPT) this.weights = new Map(heaviest(weights, 2 * KEPT));
  }

  heaviest(): Weights {
    return heaviest(this.weights, KEPT);
  }
}

export function chartData({ kind }: Chart, weights: Weights): ChartData {
  if (kind !== 'network')
    return { ...NO_CHART, kind, values: weights.slice(0, SHOWN[kind]).map(([label, count]) => ({ label, count })) };
  const edges = weights.map(([ends, weight]) => {
    const [source = '', target = ''] = ends.split(' ');
    return { source, target, weight };
  });
  const degrees = new Map<string, number>();
  for (const { source, target, weight } of edges) add(add(degrees, source, weight), target, weight);
  const nodes = new Map(heaviest(degrees, SHOWN.nodes));
  return {
    kind,
    values: [],
    nodes: [...nodes].map(([id, weight]) => ({ id, weight })),
    edges: edges.filter(({ source, target }) => nodes.has(source) && nodes.has(target)).slice(0, SHOWN.edges),
  };
}
