import { vi } from 'vitest';
import { FileObjects } from '../../lib/hosts/local/file-objects.js';
import { objectStoreContract } from '../contract/object-store.js';
import { tempFolder } from '../support/fonds.js';

vi.mock('node:fs/promises', async (original) => ({
  ...(await original<object>()),
  link: () => Promise.reject(Object.assign(new Error('operation not permitted'), { code: 'EPERM' })),
}));

const objects = new FileObjects(tempFolder());
objectStoreContract('a disk without hard links', () => objects);
