import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { httpClient } from '../../../lib/api/http-client.js';
import { Assembly } from './assembly.js';
import { Batch } from './batch.js';
import { discovery, idToken } from './cognito.js';
import { Events } from './events.js';
import { Functions } from './functions.js';
import { Gateway } from './gateway.js';
import { serve } from './http.js';
import { Iam } from './iam.js';
import { Machines } from './machines.js';
import { provision } from './moto.js';
import { Processes } from './processes.js';
import { ServiceProxy } from './proxy.js';

export const ON_LAMBDA = 'cdk.out';
export const ON_BATCH = '.cache/aws/on-batch';

export type Rig = Awaited<ReturnType<typeof startRig>>;

/** Runs a synthesised deployment on this machine. Closing it throws if a call was denied, or not understood. */
export async function startRig(folder: string) {
  const assembly = new Assembly(folder);
  const faults: string[] = [];
  const onFault = (error: Error) => void faults.push(error.stack);
  const endpoint = await serve(
    async (request, body) =>
      request.url.startsWith('/_cognito/') ? discovery(assembly, request.url) : proxy.handle(request, body),
    onFault,
  );
  assembly.addresses.proxy = endpoint.address;
  const servers = [endpoint];
  for (const distribution of assembly.ofType('CloudFront::Distribution')) {
    const server = await serve(
      (...request) => new Gateway(assembly, functions, distribution).handle(...request),
      onFault,
    );
    assembly.addresses.origins.set(distribution.id, server.address);
    servers.push(server);
  }

  const iam = new Iam(assembly);
  const processes = new Processes(assembly, mkdtempSync(join(tmpdir(), 'fonds-rig-')));
  const functions = new Functions(assembly, iam, processes);
  const batch = new Batch(assembly, iam, processes);
  const events = new Events(assembly, iam, functions, onFault);
  const announce = (detail: object) => void events.announceEnding(detail).catch(onFault);
  const machines = new Machines(assembly, { iam, functions, batch }, announce, onFault);
  const proxy = new ServiceProxy(assembly, iam, (operation, input) => machines.call(operation, input));
  await provision(assembly);
  await events.start();

  const urlOf = (id: RegExp) => `http://${assembly.find('CloudFront::Distribution', id).attribute('DomainName')}`;
  const url = urlOf(/Api/);
  const token = await idToken(assembly, assembly.find('Cognito::UserPoolUser').properties.Username);
  const s3 = new S3Client({ endpoint: `http://${endpoint.address}` });
  const bucket = (id: string) => assembly.find('S3::Bucket', new RegExp(`^${id}$`)).name;

  /** Throws for whatever has been denied, or not understood, since the last time. */
  function check(): void {
    const all = new Set([...iam.denials.splice(0), ...faults.splice(0)]);
    if (all.size > 0) throw new Error(`The rig failed:\n${[...all].join('\n')}`);
  }

  return {
    assembly,
    iam,
    proxy,
    processes,
    functions,
    batch,
    events,
    machines,
    url,
    contentUrl: urlOf(/Content/),
    token,
    /** The administrator, through the gateway. */
    admin: httpClient(url, token),
    /** S3, for the operator of the account. */
    s3,
    bucket,
    stage: (key: string, Body: Buffer) => s3.send(new PutObjectCommand({ Bucket: bucket('Staging'), Key: key, Body })),
    check,
    async close() {
      await events.close();
      for (const execution of machines.executions.values()) machines.end(execution, 'ABORTED');
      await processes.close();
      for (const server of servers) server.close();
      rmSync(processes.folder, { recursive: true, force: true });
      check();
    },
  };
}
