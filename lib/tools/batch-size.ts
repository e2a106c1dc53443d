/** Arguments must fit a command line, and one bad file should not cost too much. */
export const BATCH_LIMIT = 1000;
/** The share of a batch's time that may go to starting the tool. */
const START_UP_SHARE = 0.01;
/** Before the cost of a file is known, a batch is at most this many times the largest so far. */
const GROWTH = 40;

/** Finds a batch size from the batches so far, taking their time as a start-up cost plus a cost for each file. */
export class BatchSizer {
  private batches = 0;
  private files = 0;
  private milliseconds = 0;
  private quickest = Infinity;
  private largest = 0;
  private failures = 0;

  constructor(private readonly secondsAllowed: number) {}

  measure(files: number, milliseconds: number): void {
    this.batches++;
    this.files += files;
    this.milliseconds += milliseconds;
    this.quickest = Math.min(this.quickest, milliseconds);
    this.largest = Math.max(this.largest, files);
  }

  /** A file has failed by itself. */
  noteFailure(): void {
    this.failures++;
  }

  get size(): number {
    // The first batch, of one file, is nearly all start-up.
    if (this.batches === 0) return 1;
    const startUp = this.quickest;
    const beyondFirst = this.files - this.batches;
    const perFile =
      beyondFirst > 0 ? Math.max(0.01, (this.milliseconds - this.batches * startUp) / beyondFirst) : startUp;
    const efficient = beyondFirst > 0 ? startUp / (START_UP_SHARE * perFile) : Infinity;
    // By the whole time for each file so far, which can only be too much.
    const inTime = Math.ceil((this.secondsAllowed * 1000) / 2 / (this.milliseconds / this.files));
    // Halving a failed batch runs its files about twice more, so where failures are common, smaller is cheaper.
    const despiteFailures = Math.sqrt((startUp * (this.files + this.failures)) / (2 * this.failures * perFile));
    const size = Math.min(efficient, inTime, despiteFailures, this.largest * GROWTH, BATCH_LIMIT);
    return Math.max(1, Math.floor(size));
  }
}
