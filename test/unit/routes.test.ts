import { Validator } from '@seriousme/openapi-schema-validator';
import { expect, it } from 'vitest';
import { ingest, startFonds } from '../support/fonds.js';
import { html, response, warcGz } from '../support/warc.js';

// Walks every route of the OpenAPI document as each kind of caller.

const server = await startFonds();
const [owner, curator, reader, tenant] = await Promise.all(['owner', 'curator', 'reader', 'tenant'].map(server.signIn));
await server.admin.call('changeSettings', { requestsPerMinute: 1_000_000 });
await ingest(owner.client, 'private', [warcGz(response('http://example.org/', html('Confidential')))]);
await ingest(tenant.client, 'theirs', [warcGz(response('http://example.org/', html('Theirs')))]);
for (const role of ['curator', 'reader'] as const)
  await owner.client.call('setGrant', { collection: 'private', user: role, role });
const [item] = (await owner.client.call('search', { collection: 'private' })).hits;
const job = await owner.client.wait(
  (await owner.client.call('derive', { collection: 'private', datasets: ['web-pages'] })).id,
);

const document = await (await fetch(`${server.url}/api/v1/openapi.json`)).json();
const routes = Object.entries(document.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, route]) => ({
    path,
    method: method.toUpperCase(),
    rule: route['x-rule'],
    id: route.operationId,
  })),
);

const CALLERS = { anonymous: undefined, tenant: tenant.token, reader: reader.token, curator: curator.token };
const PASSES = 'passes';

/** What each rule answers to each caller about a private collection and its owner's job. */
const RULES = {
  anyone: { anonymous: PASSES, tenant: PASSES, reader: PASSES, curator: PASSES },
  user: { anonymous: 401, tenant: PASSES, reader: PASSES, curator: PASSES },
  admin: { anonymous: 401, tenant: 403, reader: 403, curator: 403 },
  reader: { anonymous: 404, tenant: 404, reader: PASSES, curator: PASSES },
  curator: { anonymous: 404, tenant: 404, reader: 403, curator: PASSES },
  owner: { anonymous: 404, tenant: 404, reader: 403, curator: 403 },
  job: { anonymous: 404, tenant: 404, reader: 404, curator: PASSES },
};

const REAL = { collection: 'private', job: job.id, item: item.id, container: item.container, name: 'web-pages.csv.gz' };
const MISSING = { ...REAL, collection: 'missing', job: 'missing' };

async function ask({ path, method }, token: string | undefined, values: Record<string, string>, probe = false) {
  const url = `${server.url}/api/v1${path.replace(/\{(\w+)\}/g, (_, name) => values[name] ?? '1')}`;
  // A field that no operation has is refused after the rule is applied and before anything is done.
  const answer = await fetch(probe ? `${url}?unheardOf=1` : url, {
    method,
    headers: token ? { authorization: `Bearer ${token}` } : {},
    body: method === 'GET' || method === 'DELETE' ? undefined : JSON.stringify(probe ? { unheardOf: 1 } : {}),
    redirect: 'manual',
  });
  return {
    status: answer.status,
    headers: [...answer.headers].filter(([name]) => name !== 'date'),
    body: await answer.text(),
  };
}

it('is valid OpenAPI, with one id for each route', async () => {
  expect(await new Validator().validate(document)).toEqual({ valid: true });
  expect(new Set(routes.map(({ id }) => id)).size).toBe(routes.length);
  expect(routes.length).toBeGreaterThan(50);
});

it.each(routes)('$method $path has a rule and keeps it', async (route) => {
  expect(Object.keys(RULES)).toContain(route.rule);
  // A rule that looks at a collection or a job must be given it by the path.
  if (route.rule === 'job') expect(route.path).toContain('{job}');
  else if (['reader', 'curator', 'owner'].includes(route.rule)) expect(route.path).toContain('{collection}');
  for (const [caller, token] of Object.entries(CALLERS)) {
    const { status, body } = await ask(route, token, REAL, true);
    expect(status === 400 ? PASSES : status, `${caller}: ${body}`).toBe(RULES[route.rule][caller]);
  }
});

it.each(routes)('$method $path tells an outsider nothing of what is private', async (route) => {
  for (const token of [CALLERS.anonymous, CALLERS.tenant]) {
    const answer = await ask(route, token, REAL);
    if (/\{(collection|job)\}/.test(route.path)) expect(answer).toEqual(await ask(route, token, MISSING));
    for (const secret of ['"private"', 'Confidential', job.id, item.id]) expect(answer.body).not.toContain(secret);
  }
});

it('lets only its owner remove or restore a collection', async () => {
  for (const { client } of [reader, curator]) {
    for (const name of ['removeCollection', 'restoreCollection'] as const)
      await expect(client.call(name, { collection: 'private' })).rejects.toMatchObject({ kind: 'forbidden' });
  }
  expect((await owner.client.call('search', { collection: 'private' })).total).toBe(1);
});

it('opens a public collection to anyone for reading, and for nothing else', async () => {
  await owner.client.call('updateCollection', { collection: 'private', public: true });
  for (const route of routes.filter(({ rule }) => ['reader', 'curator', 'owner'].includes(rule))) {
    expect((await ask(route, undefined, REAL, true)).status, route.id).toBe(route.rule === 'reader' ? 400 : 401);
  }
  await expect(
    server.anonymous.call('derive', { collection: 'private', datasets: ['web-pages'] }),
  ).rejects.toMatchObject({ kind: 'unauthenticated' });
});
