import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { send } from './rig/http.js';
import { SEARCH } from './rig/moto.js';
import { startRig } from './rig/rig.js';

// For bench/aws-cost.bench.ts: what an ingest and five datasets use on the rig. Arguments: assembly, output, WARCs.
const [assembly, output, ...files] = process.argv.slice(2);
const rig = await startRig(assembly);
const { admin, proxy, processes, machines, functions } = rig;

/** Of the step function's processes alone, from their clock ticks. */
const cpuSeconds = () =>
  [...processes.bySession.values()]
    .filter(({ id }) => id.includes('Step'))
    .map(({ child }) => readFileSync(`/proc/${child.pid}/stat`, 'utf8').split(') ')[1].split(' '))
    .reduce((sum, fields) => sum + (Number(fields[11]) + Number(fields[12])) / 100, 0);

async function measured(start: () => Promise<unknown>) {
  const before = { cpu: cpuSeconds(), transitions: machines.transitions };
  proxy.calls.length = functions.invocations.length = 0;
  await start();
  await rig.events.drained();
  while ([...machines.executions.values()].some(({ status }) => status === 'RUNNING')) await rig.events.drained();
  const count = (fits: (call) => boolean) => proxy.calls.filter(fits).length;
  const isRead = ({ action }) => action === 's3:GetObject';
  return {
    cpu: cpuSeconds() - before.cpu,
    transitions: machines.transitions - before.transitions,
    shards: functions.invocations.filter(({ event }) => event.step === 'map').length,
    objectReads: count(isRead),
    objectWrites: count(({ action }) => /^s3:(?:Put|List)/.test(action)),
    rowReads: count(({ action }) => /^dynamodb:(?:GetItem|Query)/.test(action)),
    writeUnits: proxy.calls.reduce((sum, { writeUnits }) => sum + writeUnits, 0),
    rowBytes: proxy.calls.reduce((sum, { writeUnits, bytes }) => sum + (writeUnits > 0 ? bytes : 0), 0),
  };
}

const ingest = (collection: string, paths: string[]) =>
  measured(() =>
    Promise.all(paths.map((path) => rig.stage(`staging/${collection}/${basename(path)}`, readFileSync(path)))),
  );
const datasets = ['domain-frequency', 'web-pages', 'web-graph', 'image-graph', 'domain-graph'];
const derive = (collection: string) => measured(() => admin.call('derive', { collection, datasets }));

try {
  // A shard of hundreds of megabytes runs on code that is already optimised, so a first quarter is not counted.
  const [warming, counted] = [files.slice(0, files.length / 4), files.slice(files.length / 4)];
  for (const name of ['warming', 'counted']) await admin.call('createCollection', { name });
  await ingest('warming', warming);
  await derive('warming');
  const used = { ingest: await ingest('counted', counted), derive: await derive('counted') };
  const { entries: jobs } = await admin.call('listJobs', {});
  if (jobs.some(({ state }) => state !== 'succeeded')) throw new Error(JSON.stringify(jobs));
  await rig.events.tick();
  const upkeep = await measured(() => rig.events.tick());
  const indexes = `/fonds-${rig.assembly.unique}-*`;
  for (const call of ['_forcemerge?max_num_segments=1', '_flush', '_refresh'])
    await send(SEARCH, 'POST', `${indexes}/${call}`, {});
  const { docs, store } = JSON.parse(String((await send(SEARCH, 'GET', `${indexes}/_stats`, {})).body))._all.primaries;
  const { total: captures } = await admin.call('search', { collection: 'counted', q: '*', limit: 0 });
  const bytes = counted.reduce((sum, path) => sum + statSync(path).size, 0);
  const indexBytes = store.size_in_bytes / docs.count;
  writeFileSync(output, JSON.stringify({ ...used, upkeep, bytes, files: counted.length, captures, indexBytes }));
} finally {
  await rig.close();
}
