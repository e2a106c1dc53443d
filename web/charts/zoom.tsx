import { select } from 'd3-selection';
import { type ZoomTransform, zoom, zoomIdentity } from 'd3-zoom';
import type { ComponentChildren } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';

export interface Viewport {
  width: number;
  height: number;
  transform: ZoomTransform;
}

type Box = [[number, number], [number, number]];

/** The zoom that shows all of a box. */
function fitting([[left, top], [right, bottom]]: Box, width: number, height: number): ZoomTransform {
  const scale = Math.min((width - 90) / (right - left), (height - 70) / (bottom - top));
  return zoomIdentity
    .translate(width / 2, height / 2)
    .scale(scale)
    .translate(-(left + right) / 2, -(top + bottom) / 2);
}

const STEPS: Record<string, [number, number]> = {
  ArrowLeft: [60, 0],
  ArrowRight: [-60, 0],
  ArrowUp: [0, 60],
  ArrowDown: [0, -60],
};

interface ZoomProps {
  label: string;
  /** What is shown at first. */
  box: Box;
  children(viewport: Viewport): ComponentChildren;
  /** Further buttons. */
  tools?(viewport: Viewport): ComponentChildren;
}

/** A frame that pans and zooms by mouse, touch, buttons and keyboard. */
export function Zoomable({ label, box, tools, children }: ZoomProps) {
  const frame = useRef<HTMLDivElement>(null);
  const [[width, height], setSize] = useState([0, 0]);
  const [transform, setTransform] = useState(zoomIdentity);
  const behaviour = useMemo(
    () =>
      zoom<HTMLDivElement, unknown>()
        // The wheel alone goes on scrolling the page.
        .filter((event) => (event.type === 'wheel' ? event.ctrlKey || event.metaKey : !event.button))
        .wheelDelta((event) => -Math.max(-40, Math.min(40, event.deltaY)) * 0.01)
        .on('zoom', (event) => setTransform(event.transform)),
    [],
  );
  const target = () => select(frame.current as HTMLDivElement);
  function reset() {
    const whole = fitting(box, width, height);
    behaviour.scaleExtent([whole.k / 30, whole.k * 60]).transform(target(), whole);
  }
  useEffect(() => {
    const element = frame.current as HTMLDivElement;
    const observer = new ResizeObserver(() => setSize([element.clientWidth, element.clientHeight]));
    observer.observe(element);
    target().call(behaviour);
    return () => observer.disconnect();
  }, []);
  useEffect(() => void (width > 0 && reset()), [width, height, String(box)]);
  function onKeyDown(event: KeyboardEvent) {
    const step = STEPS[event.key];
    if (!step) return;
    event.preventDefault();
    behaviour.translateBy(target(), step[0] / transform.k, step[1] / transform.k);
  }
  const viewport = { width, height, transform };
  return (
    <div class="zoomable">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys move the picture */}
      <div ref={frame} class="zoom-frame" role="img" aria-label={label} tabIndex={0} onKeyDown={onKeyDown}>
        {width > 0 && children(viewport)}
      </div>
      <div class="actions">
        <button type="button" onClick={() => behaviour.scaleBy(target(), 1.6)}>
          Zoom in
        </button>
        <button type="button" onClick={() => behaviour.scaleBy(target(), 1 / 1.6)}>
          Zoom out
        </button>
        <button type="button" onClick={reset}>
          Show all
        </button>
        {tools?.(viewport)}
        <small>Drag or use the arrow keys to move; pinch, or hold Ctrl and scroll, to zoom.</small>
      </div>
    </div>
  );
}

/** Gives each label that does not overlap one before it. Positions are those of a label's centre. */
export function spaced<Label extends { x: number; y: number; text: string }>(labels: Label[]): Label[] {
  const kept: Label[] = [];
  for (const label of labels) {
    const overlaps = ({ x, y, text }: Label) =>
      Math.abs(y - label.y) < 15 && Math.abs(x - label.x) < (text.length + label.text.length) * 3.4;
    if (!kept.some(overlaps)) kept.push(label);
  }
  return kept;
}
