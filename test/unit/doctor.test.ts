import { expect, it } from 'vitest';
import { fonds, startFonds } from '../support/fonds.js';

const server = await startFonds();
const doctor = (token: string) => fonds(['doctor', '--endpoint', server.url], { FONDS_TOKEN: token });

it('passes on a sound server, and leaves no collection', async () => {
  const { code, stdout } = await doctor(server.token);
  expect(stdout).toMatch(/^(?:ok +.+\n){8}$/);
  expect(code).toBe(0);
  expect((await server.admin.call('listCollections', {})).entries).toEqual([]);
});

it('names the check that fails', async () => {
  expect(await doctor('')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/FAILED {2}create a collection: Sign in/),
  });
});
