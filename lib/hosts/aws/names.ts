// What the stacks and the code that runs in them must agree on.

/** Each area of the object store is a bucket. */
export const AREAS = ['archive', 'results', 'work', 'staging'] as const;
export type Area = (typeof AREAS)[number];

/** Each has its own state machine, function and Batch queue. */
export const LANES = ['example', 'full'] as const;
export type Lane = (typeof LANES)[number];

/** The value of the environment variable `DEPLOYMENT_VARIABLE`, as JSON. */
export interface Deployment {
  buckets: Record<Area, string>;
  secondCopy?: string;
  table: string;
  search: { url: string; shards: number };
  /** How many jobs of a queue, and how many shards of a job, run at once. */
  lanes: Record<Lane, { jobs: number; shards: number }>;
  /** Only for functions that start runs. */
  machines?: Record<Lane, string>;
  /** Only for the functions behind a gateway. */
  origin?: {
    contentUrl: string;
    privateReplayUrl?: string;
    /** CloudFront sends this, so that the gateway is of no use by itself. */
    secret: string;
    oidc?: { issuer: string; clientId: string; administrators: string[] };
  };
}

export const DEPLOYMENT_VARIABLE = 'FONDS_DEPLOYMENT';
/** A container is told its step, and the state of its execution, in these. */
export const STEP_VARIABLE = 'FONDS_STEP';
export const STATE_VARIABLE = 'FONDS_STATE';

export type StepName = 'plan' | 'map' | 'reduce' | 'tools';

/** The names of the errors by which a step tells its state machine what to do next. Any other means that it crashed. */
export const STEP_ERRORS = {
  /** Trying again cannot help. */
  final: 'Fonds.Final',
  retry: 'Fonds.Retry',
  /** An object is being restored from cold storage. */
  cold: 'Fonds.Cold',
  /** It needs more room than a function has. */
  tooBig: 'Fonds.TooBig',
} as const;

/** API Gateway rewrites paths and queries, so CloudFront moves them into a header. */
export const EDGE_HEADERS = {
  target: 'x-fonds-target',
  host: 'x-fonds-host',
  address: 'x-fonds-address',
  secret: 'x-fonds-secret',
} as const;

export const INDEX_PREFIX = 'fonds-';
/** Lifecycle rules cannot tell a job's results from its parameters, which a rerun needs, but by a tag. */
export const EXPIRING_TAG = 'expires';
export const ORIGINALS_PREFIX = 'archive/originals/';

/** All that a legacy tool's task can reach. */
export const toolsPrefix = (job: string): string => `work/${job}/tools/`;
