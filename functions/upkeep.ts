import { openArchive } from '../bin/aws.js';
import { upkeep } from '../lib/archive/upkeep.js';

export const handler = async (): Promise<void> => upkeep(await openArchive());
