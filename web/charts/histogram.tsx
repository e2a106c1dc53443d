import { max, range } from 'd3-array';
import { scaleLinear } from 'd3-scale';
import { monthName, number } from '../format.js';

export interface Period {
  /** `YYYY` or `YYYY-MM`. */
  value: string;
  count: number;
  /** A part of the count that is drawn darker. */
  marked?: number;
}

const monthIndex = (value: string) => Number(value.slice(0, 4)) * 12 + Number(value.slice(5, 7)) - 1;
const yearText = (year: number) => String(year).padStart(4, '0');
const monthText = (index: number) => `${yearText(Math.floor(index / 12))}-${String((index % 12) + 1).padStart(2, '0')}`;

export const periodName = (value: string): string =>
  /^\d{4}-\d\d$/.test(value) ? `${monthName(monthIndex(value) % 12)} ${value.slice(0, 4)}` : value;

/** Every period from the first to the last. A long gap, as before a file with a wrong date, shrinks to one nameless slot. */
function slotsOf(periods: Period[]): Period[] {
  const [indexOf, textOf] = periods[0]?.value.length === 4 ? [Number, yearText] : [monthIndex, monthText];
  const sorted = periods.toSorted((a, b) => indexOf(a.value) - indexOf(b.value));
  return sorted.flatMap((period, place) => {
    const gap = range(indexOf(sorted[place - 1]?.value ?? period.value) + 1, indexOf(period.value));
    return [...(gap.length > 24 ? ['…'] : gap.map(textOf)).map((value) => ({ value, count: 0 })), period];
  });
}

interface HistogramProps {
  label: string;
  periods: Period[];
  describe(period: Period): string;
  hrefOf(period: string): string;
  current?: string;
}

/** Counts over time. Each column is a link. */
export function Histogram({ label, periods, describe, hrefOf, current }: HistogramProps) {
  const slots = slotsOf(periods);
  const highest = max(slots, (slot) => slot.count) ?? 0;
  const height = scaleLinear([0, highest || 1], [0, 100]);
  const labelEvery = Math.ceil(slots.length / (slots[0]?.value.length === 4 ? 7 : 4));
  return (
    <nav class="histogram" aria-label={label}>
      <small aria-hidden="true">{number(highest)}</small>
      <ol>
        {slots.map((slot, index) => {
          const text = `${periodName(slot.value)}: ${describe(slot)}`;
          return (
            <li key={index} aria-hidden={slot.count === 0 || undefined}>
              {slot.count > 0 && (
                <a href={hrefOf(slot.value)} title={text} aria-label={text} aria-current={slot.value === current}>
                  <span style={{ height: `${height(slot.count)}%` }}>
                    <span style={{ height: `${(100 * (slot.marked ?? slot.count)) / slot.count}%` }} />
                  </span>
                </a>
              )}
              {index % labelEvery === 0 && <small aria-hidden="true">{slot.value}</small>}
            </li>
          );
        })}
      </ol>
    </nav>
  );
}

/** Months while they are few enough to tell apart, else years. */
export function periodsOf({ year = [], month = [] }: Record<string, Period[]>): Period[] {
  const years = year.map(({ value }) => Number(value));
  return Math.max(...years) - Math.min(...years) < 3 ? month : year;
}
