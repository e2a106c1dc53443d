export type ErrorKind =
  'invalid' | 'unauthenticated' | 'forbidden' | 'not-found' | 'conflict' | 'too-large' | 'rate-limited' | 'unavailable';

/** A failure whose message is meant for the user. Any other error is a fault of Fonds or of its host. */
export class FondsError extends Error {
  override name = 'FondsError';
  /** What a server tells its callers instead, where the message names the server's own files. */
  publicMessage?: string;

  constructor(
    readonly kind: ErrorKind,
    message: string,
    /** The input field at fault. */
    readonly field?: string,
  ) {
    super(message);
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;
