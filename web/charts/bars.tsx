import { max } from 'd3-array';
import { scaleLinear } from 'd3-scale';
import { number } from '../format.js';

export interface Bar {
  label: string;
  value: number;
  href?: string;
}

/** A ranked list with a bar for each entry. It is text first, so it needs no other description. */
export function Bars({ label, bars, format = number }: { label: string; bars: Bar[]; format?(value: number): string }) {
  const width = scaleLinear([0, max(bars, (bar) => bar.value) || 1], [0, 100]);
  return (
    <ol class="bars" aria-label={label}>
      {bars.map(({ label: text, value, href }) => (
        <li key={text}>
          <bdi title={text}>{href ? <a href={href}>{text}</a> : text}</bdi>
          <span class="bar">
            <span style={{ width: `${width(value)}%` }} />
          </span>
          <span>{format(value)}</span>
        </li>
      ))}
    </ol>
  );
}
