import { linkOperations } from './links.js';
import type { AnyOperation } from './operation.js';
import { accessOperations } from './operations/access.js';
import { collectionOperations } from './operations/collections.js';
import { containerOperations } from './operations/containers.js';
import { datasetOperations } from './operations/datasets.js';
import { importOperations } from './operations/imports.js';
import { ingestOperations } from './operations/ingest.js';
import { itemOperations } from './operations/items.js';
import { jobOperations } from './operations/jobs.js';
import { miningOperations } from './operations/mining.js';
import { packageOperations } from './operations/packages.js';
import { replayOperations } from './operations/replay.js';
import { searchOperations } from './operations/search.js';
import { selectionOperations } from './operations/selections.js';
import { serviceOperations } from './operations/service.js';
import { toolOperations } from './operations/tools.js';
import { userOperations } from './operations/users.js';

/** The groups of the OpenAPI document. */
export const OPERATION_GROUPS = {
  Collections: collectionOperations,
  Ingest: ingestOperations,
  Containers: containerOperations,
  Search: searchOperations,
  Items: itemOperations,
  Datasets: datasetOperations,
  Imports: importOperations,
  Selections: selectionOperations,
  Replay: replayOperations,
  Tools: toolOperations,
  Packages: packageOperations,
  Mining: miningOperations,
  Jobs: jobOperations,
  Links: linkOperations((): Record<string, AnyOperation> => OPERATIONS),
  Access: accessOperations,
  Users: userOperations,
  Service: serviceOperations,
};

type Merged<Group> = (Group extends unknown ? (group: Group) => void : never) extends (group: infer All) => void
  ? All
  : never;

/** Every operation by its id, each with its own types. */
export type Operations = Merged<(typeof OPERATION_GROUPS)[keyof typeof OPERATION_GROUPS]>;

export const OPERATIONS: Record<string, AnyOperation> = Object.assign({}, ...Object.values(OPERATION_GROUPS));
