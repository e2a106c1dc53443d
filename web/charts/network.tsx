import { extent, max } from 'd3-array';
import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from 'd3-force';
import { scaleSqrt } from 'd3-scale';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { count } from '../format.js';
import { saveFile } from '../ui/files.js';
import { Action } from '../ui/forms.js';
import { spaced, type Viewport, Zoomable } from './zoom.js';

interface Graph {
  nodes: { id: string; weight: number }[];
  edges: { source: string; target: string; weight: number }[];
}

type Point = { id: string; weight: number; radius: number; x: number; y: number };

/** The long side of an exported picture: 50 cm at 300 dots an inch. */
const EXPORT_SIZE = 6000;
const ON_PAPER = { sheet: '#ffffff', ink: '#1f2726', node: '#2f7f79', edge: '#7d918e' };
const IN_THE_DARK = { sheet: '#1e2423', ink: '#e8ebe8', node: '#7fcdc4', edge: '#73807d' };

/** The layout is the same each time, so a picture can be made again. */
function layOut({ nodes, edges }: Graph) {
  const radius = scaleSqrt([0, max(nodes, (node) => node.weight) || 1], [2.5, 14]);
  const width = scaleSqrt([0, max(edges, (edge) => edge.weight) || 1], [0.4, 3]);
  const points = nodes
    .map((node): Point => ({ ...node, radius: radius(node.weight), x: Number.NaN, y: Number.NaN }))
    .sort((a, b) => b.weight - a.weight);
  const byId = new Map(points.map((point) => [point.id, point]));
  const lines = edges.flatMap((edge) => {
    const [source, target] = [byId.get(edge.source), byId.get(edge.target)];
    return source && target && source !== target ? { source, target, width: width(edge.weight) } : [];
  });
  forceSimulation(points)
    .alphaDecay(0.035)
    .force('links', forceLink(lines).distance(70))
    .force('apart', forceManyBody().strength(-160))
    .force('room', forceCollide(16))
    .force('x', forceX().strength(0.04))
    .force('y', forceY().strength(0.1))
    .stop()
    .tick(180);
  return { points, lines };
}

type Layout = ReturnType<typeof layOut>;

function labelOf(id: string): string {
  const text = id.replace(/^https?:\/\/(?:www\.)?/, '');
  return text.length > 44 ? `${text.slice(0, 20)}…${text.slice(-22)}` : text;
}

/** Draws at `density` pixels to one of the screen. Marks keep their size at any zoom. */
function draw(canvas: HTMLCanvasElement, layout: Layout, view: Viewport, density: number, colours = ON_PAPER): void {
  const { width, height, transform } = view;
  [canvas.width, canvas.height] = [Math.round(width * density), Math.round(height * density)];
  const pen = canvas.getContext('2d') as CanvasRenderingContext2D;
  const at = ({ x, y }: Point) => transform.apply([x, y]);
  pen.scale(density, density);
  pen.fillStyle = colours.sheet;
  pen.fillRect(0, 0, width + 1, height + 1);
  [pen.strokeStyle, pen.fillStyle, pen.globalAlpha] = [colours.edge, colours.edge, 0.55];
  for (const { source, target, width: weight } of layout.lines) {
    const [[fromX, fromY], [toX, toY]] = [at(source), at(target)];
    const tip = Math.hypot(toX - fromX, toY - fromY) - target.radius - 1;
    const head = 5 + weight * 1.5;
    pen.save();
    pen.translate(fromX, fromY);
    pen.rotate(Math.atan2(toY - fromY, toX - fromX));
    pen.fillRect(0, -weight / 2, Math.max(0, tip - head), weight);
    pen.beginPath();
    pen.moveTo(tip, 0);
    pen.lineTo(tip - head, head * 0.4);
    pen.lineTo(tip - head, head * -0.4);
    pen.fill();
    pen.restore();
  }
  [pen.fillStyle, pen.strokeStyle, pen.globalAlpha] = [colours.node, colours.sheet, 1];
  const labels = layout.points.flatMap((point) => {
    const [x, y] = at(point);
    pen.beginPath();
    pen.arc(x, y, point.radius, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
    return x > 0 && y > 0 && x < width && y < height ? { text: labelOf(point.id), x, y: y - point.radius - 5 } : [];
  });
  [pen.fillStyle, pen.lineWidth, pen.lineJoin, pen.textAlign] = [colours.ink, 3, 'round', 'center'];
  pen.font = `13px ${getComputedStyle(document.body).fontFamily}`;
  for (const { text, x, y } of spaced(labels.slice(0, 80))) {
    const half = pen.measureText(text).width / 2 + 4;
    const inside = Math.max(half, Math.min(width - half, x));
    pen.strokeText(text, inside, y);
    pen.fillText(text, inside, y);
  }
}

function Drawing({ layout, view }: { layout: Layout; view: Viewport }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const isDark = matchMedia('(prefers-color-scheme: dark)').matches;
    if (canvas.current) draw(canvas.current, layout, view, devicePixelRatio, isDark ? IN_THE_DARK : ON_PAPER);
  });
  return <canvas ref={canvas} style={{ width: `${view.width}px`, height: `${view.height}px` }} />;
}

async function savePicture(name: string, layout: Layout, view: Viewport): Promise<void> {
  const canvas = document.createElement('canvas');
  // Safari draws no canvas of more than 2^24 pixels.
  const density = Math.min(
    EXPORT_SIZE / Math.max(view.width, view.height),
    Math.sqrt(16e6 / (view.width * view.height)),
  );
  draw(canvas, layout, view, density);
  const picture = await new Promise<Blob | null>((resolve) => canvas.toBlob(resolve));
  if (!picture) throw new Error('The browser could not make the picture.');
  saveFile(`${name}.png`, picture);
}

/** `name` is that of the exported picture. */
export function Network({ graph, name }: { graph: Graph; name: string }) {
  const layout = useMemo(() => layOut(graph), [graph]);
  const [left = 0, right = 0] = extent(layout.points, ({ x }) => x);
  const [top = 0, bottom = 0] = extent(layout.points, ({ y }) => y);
  const leaders = layout.points.slice(0, 5).map(({ id }) => id);
  return (
    <Zoomable
      label={`A network of ${count(graph.nodes.length, 'node')}. The largest are ${leaders.join(', ')}.`}
      box={[
        [left - 10, top - 10],
        [right + 10, bottom + 10],
      ]}
      tools={(view) => <Action run={() => savePicture(name, layout, view)}>Save as an image</Action>}
    >
      {(view) => <Drawing layout={layout} view={view} />}
    </Zoomable>
  );
}
