import { formatBytes } from './terminal.js';

function formatDuration(seconds: number): string {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function progressLine(label: string, done: number, total: number, seconds: number): string {
  const share = total > 0 ? Math.min(1, done / total) : 0;
  const bar = `${label} [${'#'.repeat(Math.floor(share * 20)).padEnd(20, '.')}] ${String(Math.floor(share * 100)).padStart(3)}%`;
  if (done === 0 || seconds <= 0) return bar;
  const rate = done / seconds;
  // Stages that count things, not bytes, have small totals.
  const amounts = total >= 100_000 ? `  ${formatBytes(done)} of ${formatBytes(total)}  ${formatBytes(rate)}/s` : '';
  return `${bar}${amounts}  ${formatDuration((total - done) / rate)} left`;
}

/** One line that is redrawn on a terminal. In a log, a line every ten seconds. */
export class ProgressBar {
  private label = '';
  private started = 0;
  private printed = Date.now();

  show(label: string, done?: number, total?: number): void {
    const now = Date.now();
    if (label !== this.label) [this.label, this.started] = [label, now];
    const line =
      done === undefined || total === undefined ? label : progressLine(label, done, total, (now - this.started) / 1000);
    if (process.stderr.isTTY) process.stderr.write(`\r${line.slice(0, (process.stderr.columns || 100) - 1)}\x1b[K`);
    else if (now - this.printed >= 10_000) {
      this.printed = now;
      process.stderr.write(`${line}\n`);
    }
  }

  clear(): void {
    if (process.stderr.isTTY && this.label) process.stderr.write('\r\x1b[K');
  }
}
