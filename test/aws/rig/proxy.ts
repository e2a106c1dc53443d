import type { IncomingMessage } from 'node:http';
import { crc32 } from 'node:zlib';
import { type Assembly, arn } from './assembly.js';
import { type Answer, json, send } from './http.js';
import type { Iam } from './iam.js';
import { MOTO, SEARCH } from './moto.js';

/** One request to AWS. */
export interface Call {
  role: string;
  /** The session token, by which a process of the rig can be found. */
  session?: string;
  action: string;
  resource: string;
  method: string;
  body: Buffer;
}

/** Stands between a call and its service. `forward` may be given another body. */
export type Fault = (call: Call, forward: (body?: string) => Promise<Answer>) => Promise<Answer>;

export const s3Error = (status: number, code: string): Answer => ({
  status,
  body: `<Error><Code>${code}</Code><Message>${code}</Message></Error>`,
});
export const jsonError = (type: string, status = 400) => json({ __type: type, message: type }, status);

function s3Action(method: string, key: string, query: URLSearchParams): string | undefined {
  const names = [...query.keys()].filter((name) => !/^(?:x-|response-)/i.test(name));
  if (!key) return method !== 'GET' ? undefined : query.has('versions') ? 'ListBucketVersions' : 'ListBucket';
  return {
    'GET ': 'GetObject',
    'GET tagging': 'GetObjectTagging',
    'HEAD ': 'GetObject',
    'HEAD partNumber': 'GetObject',
    'PUT ': 'PutObject',
    'POST uploads': 'PutObject',
    'PUT partNumber,uploadId': 'PutObject',
    'POST uploadId': 'PutObject',
    'POST restore': 'RestoreObject',
    'DELETE ': 'DeleteObject',
    'DELETE versionId': 'DeleteObjectVersion',
    'DELETE uploadId': 'AbortMultipartUpload',
  }[`${method} ${names.sort()}`];
}

/** The endpoint of every service: it applies the policies and the limits that moto lacks, then passes a call on. */
export class ServiceProxy {
  faults: Fault[] = [];
  /** Every call that was allowed, with its size in the place of its body. */
  readonly calls: (Omit<Call, 'body'> & { bytes: number; writeUnits: number })[] = [];
  private turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly assembly: Assembly,
    private readonly iam: Iam,
    private readonly states: (action: string, input) => Answer,
  ) {}

  async handle({ method, url, headers }: IncomingMessage, body: Buffer): Promise<Answer> {
    const [path, search] = url.split('?');
    const query = new URLSearchParams(search);
    const credential = /Credential=([^,]+)/.exec(headers.authorization)?.[1] ?? query.get('X-Amz-Credential');
    if (!credential) return { status: 403, body: 'The request is not signed.' };
    const [role, , , service] = credential.split('/');
    const toMoto = (bytes) => send(MOTO, method, url, headers, bytes);
    const call = async (action: string, resource: string, denied: Answer, pass: (bytes) => Promise<Answer>) => {
      if (!this.iam.check(role, action, resource)) return denied;
      const made = { role, session: headers['x-amz-security-token'] as string, action, resource, method };
      this.calls.push({ ...made, bytes: body.length, writeUnits: writeUnits(action, body) });
      const through = (index: number, bytes: Buffer) =>
        this.faults[index]?.({ ...made, body: bytes }, (other) =>
          through(index + 1, other ? Buffer.from(other) : bytes),
        ) ?? pass(bytes);
      return through(0, body);
    };

    if (service === 's3') {
      const [bucket, ...parts] = path.slice(1).split('/');
      const key = decodeURIComponent(parts.join('/'));
      const action = s3Action(method, key, query);
      if (!action) throw new Error(`The rig does not understand ${method} ${url}.`);
      const bucketArn = `arn:aws:s3:::${bucket}`;
      const resource = key ? `${bucketArn}/${key}` : bucketArn;
      const denied = s3Error(403, 'AccessDenied');
      if (headers['x-amz-tagging'] && !this.iam.check(role, 's3:PutObjectTagging', resource)) return denied;
      return call(`s3:${action}`, resource, denied, async (bytes) => {
        if (Buffer.byteLength(key) > 1024) return s3Error(400, 'KeyTooLongError');
        const stated = headers['x-amz-checksum-crc32'] as string;
        if (method === 'PUT' && stated && Buffer.from(stated, 'base64').readUInt32BE() !== crc32(bytes))
          return s3Error(400, 'BadDigest');
        const answer = await this.inTurn(() => toMoto(bytes));
        const isHidden = answer.status === 404 && action === 'GetObject';
        return isHidden && !this.iam.check(role, 's3:ListBucket', bucketArn) ? denied : answer;
      });
    }

    if (service === 'es') {
      const action = `es:ESHttp${method[0]}${method.slice(1).toLowerCase()}`;
      const resource = this.assembly.find('OpenSearchService::Domain').attribute('Arn') + path;
      return call(action, resource, json({ message: 'not authorized' }, 403), async (bytes) => {
        if (bytes.length > 10 * 2 ** 20) return json({ Message: 'Request size exceeded 10485760 bytes' }, 413);
        // Each rig's domain is a set of names on the one server.
        const own = `fonds-${this.assembly.unique}-`;
        const renamed = path.startsWith('/_index_template/') ? String(bytes).replace('fonds-', own) : bytes;
        return send(SEARCH, method, url.replace('fonds-', own), headers, renamed);
      });
    }

    const operation = String(headers['x-amz-target']).split('.')[1];
    const input = JSON.parse(String(body));
    const denied = jsonError('AccessDeniedException');
    if (service === 'states') {
      const resource = input.stateMachineArn ?? input.executionArn;
      return call(`states:${operation}`, resource, denied, async () => this.states(operation, input));
    }
    if (service !== 'dynamodb') throw new Error(`The rig does not play ${service}.`);
    const table = input.TableName ?? Object.keys(input.RequestItems)[0];
    return call(`dynamodb:${operation}`, arn('dynamodb', `table/${table}`), denied, async (bytes) =>
      input.RequestItems?.[table].length > 25 ? jsonError('ValidationException') : this.inTurn(() => toMoto(bytes)),
    );
  }

  /** moto has no locks, so two conditional writes at once could both succeed. */
  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.turn.then(work);
    this.turn = result.catch(() => {});
    return result;
  }
}

/** What DynamoDB charges for: each row's names and values, by the kilobyte. */
function writeUnits(action: string, body: Buffer): number {
  if (!/^dynamodb:(?:Put|Delete|BatchWrite)Item$/.test(action)) return 0;
  const { RequestItems, Item } = JSON.parse(String(body));
  const items = RequestItems
    ? Object.values<never>(RequestItems).flatMap((all) => all.map((r) => r.PutRequest?.Item))
    : [Item];
  const sizeOf = (item = {}) =>
    Object.entries<{ S: string }>(item).reduce((sum, [name, { S }]) => sum + name.length + Buffer.byteLength(S), 0);
  return items.reduce((sum, item) => sum + Math.max(1, Math.ceil(sizeOf(item) / 1024)), 0);
}
