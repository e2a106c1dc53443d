import { objectStoreContract } from '../contract/object-store.js';
import { rowStoreContract } from '../contract/row-store.js';
import { runnerContract } from '../contract/runner.js';
import { searchIndexContract } from '../contract/search-index.js';
import { ON_LAMBDA } from './rig/rig.js';
import { archiveOn, useRig } from './support.js';

const archive = archiveOn(await useRig(ON_LAMBDA));

objectStoreContract('AWS', () => archive.objects);
rowStoreContract('AWS', () => archive.rows);
searchIndexContract('AWS', () => archive.host.search);
runnerContract('AWS', () => archive);
