import type { Collection } from '../archive/collections.js';
import type { JobLink } from '../jobs/job.js';
import type { Query } from '../ports/query.js';

export interface ModelReference {
  collection: string;
  name: string;
  /** The newest, if there is none. */
  version?: number;
}

/** What to mine. */
export interface MiningPlan {
  entities: boolean;
  /** Finds the entities in place of Fonds's own recogniser. */
  recogniser?: { tool: string; operation?: string; languages?: string[] };
  categories?: { model: ModelReference; field: string; confidence: number };
}

export interface MineParams extends MiningPlan {
  /** Narrows the view. */
  query?: Query;
  /** Set when the job follows an ingest, and mines only what that added: the curator who asked for this. */
  standingFor?: string;
}

export const linksOf = (params: MineParams): JobLink[] => [
  ...(params.recogniser ? [{ type: 'mine-with-tool', params }] : []),
  ...(params.categories || !params.recogniser ? [{ type: 'mine', params }] : []),
];

/** What a collection mines from all that is ingested into it. */
export const standingPlanOf = ({ settings }: Collection): MineParams | undefined =>
  (settings?.mining as MineParams | null) ?? undefined;
