import { setTimeout as sleep } from 'node:timers/promises';

// The SDK is bundled, so its warning that later releases will need a later Node concerns no user.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

export const CLIENT_OPTIONS = {
  maxAttempts: 8,
  requestHandler: {
    connectionTimeout: 5000,
    socketTimeout: 120_000,
    // A merge holds many streams open, and would wait for ever on the default of 50 sockets.
    httpsAgent: { maxSockets: 512 },
    httpAgent: { maxSockets: 512 },
  },
};

type ServiceError = Error & { $metadata?: { httpStatusCode?: number; attempts?: number } };

export const statusOf = (error: unknown): number | undefined => (error as ServiceError).$metadata?.httpStatusCode;

export const isNamed = (error: unknown, ...names: string[]): boolean => names.includes((error as Error).name);

/** The SDK sent the request more than once, so a condition may have failed on the request's own earlier write. */
export const wasResent = (error: unknown): boolean => ((error as ServiceError).$metadata?.attempts ?? 1) > 1;

export const backOff = (tries: number): Promise<void> => sleep(Math.random() * Math.min(25 * 2 ** tries, 10_000));
