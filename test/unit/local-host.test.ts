import { objectStoreContract } from '../contract/object-store.js';
import { rowStoreContract } from '../contract/row-store.js';
import { runnerContract } from '../contract/runner.js';
import { searchIndexContract } from '../contract/search-index.js';
import { openStore, tempFolder } from '../support/fonds.js';

const { archive } = await openStore(tempFolder(), 2);

objectStoreContract('local', () => archive.objects);
rowStoreContract('local', () => archive.rows);
searchIndexContract('local', () => archive.host.search);
runnerContract('local', () => archive);
