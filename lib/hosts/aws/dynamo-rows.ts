import { randomBytes } from 'node:crypto';
import {
  type AttributeValue,
  BatchWriteItemCommand,
  ConditionalCheckFailedException,
  DeleteItemCommand,
  DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
  QueryCommand,
  type WriteRequest,
} from '@aws-sdk/client-dynamodb';
import pMap from 'p-map';
import { inBatches } from '../../formats/streams.js';
import {
  type Condition,
  checkRowKey,
  encodeRow,
  ROW_LIMITS,
  type Row,
  type RowKey,
  type RowRange,
  type RowStore,
} from '../../ports/row-store.js';
import { backOff, CLIENT_OPTIONS } from './clients.js';

/** Writes are charged by the kilobyte, names included: partition, sort key, JSON, version. */
type Item = Record<string, AttributeValue>;

const BATCH_LIMIT = 25;
/** With no row written by this many requests in turn, a batch gives up. */
const TRIES = 12;
/** Most scans are left after a few rows, and a page is paid for whole, so pages begin small. */
const FIRST_PAGE = 50;

function keyOf(key: RowKey): Item {
  checkRowKey(key);
  return { p: { S: key.partition }, s: { S: key.sort } };
}

const itemOf = (key: RowKey, value: unknown): Item => ({
  ...keyOf(key),
  j: { S: encodeRow(key, value) },
  v: { S: randomBytes(9).toString('base64url') },
});

const rowOf = <T>({ s, j, v }: Item): Row<T> => ({
  sort: s?.S as string,
  value: JSON.parse(j?.S as string),
  version: v?.S as string,
});

function conditionOf(condition?: Condition) {
  if (!condition) return {};
  return condition.ifVersion === null
    ? { ConditionExpression: 'attribute_not_exists(p)' }
    : { ConditionExpression: 'v = :v', ExpressionAttributeValues: { ':v': { S: condition.ifVersion } } };
}

const compareBytes = (a: string, b: string) => Buffer.compare(Buffer.from(a), Buffer.from(b));

/** A bound may be no longer than a key. This gives the nearest one at or below it, or at or above. */
function fitted(bound: string, side: 'from' | 'to'): string {
  if (Buffer.byteLength(bound) <= ROW_LIMITS.sort) return bound;
  const { read } = new TextEncoder().encodeInto(bound, new Uint8Array(ROW_LIMITS.sort - 4));
  return bound.slice(0, read) + (side === 'to' ? '\u{10ffff}' : '');
}

export class DynamoRows implements RowStore {
  private readonly dynamo = new DynamoDBClient(CLIENT_OPTIONS);

  constructor(private readonly table: string) {}

  async get<T>(key: RowKey): Promise<Row<T> | undefined> {
    const { Item } = await this.dynamo.send(
      new GetItemCommand({ TableName: this.table, Key: keyOf(key), ConsistentRead: true }),
    );
    return Item && rowOf<T>(Item);
  }

  async put(key: RowKey, value: unknown, condition?: Condition): Promise<boolean> {
    const Item = itemOf(key, value);
    const input = { TableName: this.table, Item, ...conditionOf(condition) };
    try {
      await this.dynamo.send(new PutItemCommand({ ...input, ReturnValuesOnConditionCheckFailure: 'ALL_OLD' }));
      return true;
    } catch (error) {
      if (!(error instanceof ConditionalCheckFailedException)) throw error;
      // If an answer was lost and the SDK sent the request again, the row in the way is this one.
      return error.Item?.v?.S === Item.v?.S;
    }
  }

  async delete(key: RowKey, condition?: Condition): Promise<boolean> {
    try {
      await this.dynamo.send(
        new DeleteItemCommand({ TableName: this.table, Key: keyOf(key), ...conditionOf(condition) }),
      );
      return true;
    } catch (error) {
      if (error instanceof ConditionalCheckFailedException) return false;
      throw error;
    }
  }

  async batch(writes: readonly (RowKey & { value: unknown })[]): Promise<void> {
    // DynamoDB refuses a batch that names a key twice.
    const latest = new Map<string, WriteRequest>();
    for (const { value, ...key } of writes) {
      latest.set(
        JSON.stringify([key.partition, key.sort]),
        value === undefined ? { DeleteRequest: { Key: keyOf(key) } } : { PutRequest: { Item: itemOf(key, value) } },
      );
    }
    await pMap(inBatches(latest.values(), BATCH_LIMIT), (requests) => this.write(requests), { concurrency: 8 });
  }

  async *scan<T>(partition: string, { from, to, reverse, limit = Infinity }: RowRange = {}): AsyncGenerator<Row<T>> {
    if (to !== undefined && compareBytes(from ?? '', to) >= 0) return;
    const bounds = from && to ? ' AND s BETWEEN :from AND :to' : from ? ' AND s >= :from' : to ? ' AND s <= :to' : '';
    const query = {
      TableName: this.table,
      KeyConditionExpression: `p = :p${bounds}`,
      ExpressionAttributeValues: {
        ':p': { S: partition },
        ...(from && { ':from': { S: fitted(from, 'from') } }),
        ...(to && { ':to': { S: fitted(to, 'to') } }),
      },
      ScanIndexForward: !reverse,
      ConsistentRead: true,
    };
    let ExclusiveStartKey: Item | undefined;
    for (let left = limit, size = FIRST_PAGE; left > 0; size = Math.min(size * 8, 100_000)) {
      const page = await this.dynamo.send(
        new QueryCommand({ ...query, ExclusiveStartKey, Limit: Math.min(size, left + 1) }),
      );
      for (const item of page.Items ?? []) {
        const row = rowOf<T>(item);
        // DynamoDB's bounds are inclusive, and may have been widened to fit.
        if ((from && compareBytes(row.sort, from) < 0) || (to && compareBytes(row.sort, to) >= 0)) continue;
        yield row;
        if (--left === 0) return;
      }
      ExclusiveStartKey = page.LastEvaluatedKey;
      if (!ExclusiveStartKey) return;
    }
  }

  private async write(requests: WriteRequest[]): Promise<void> {
    for (let left = requests, tries = 1; ; tries++) {
      const { UnprocessedItems } = await this.dynamo.send(
        new BatchWriteItemCommand({ RequestItems: { [this.table]: left } }),
      );
      const unprocessed = UnprocessedItems?.[this.table] ?? [];
      if (unprocessed.length === 0) return;
      if (unprocessed.length < left.length) tries = 1;
      if (tries === TRIES) throw new Error('DynamoDB is throttling writes.');
      left = unprocessed;
      await backOff(tries);
    }
  }
}
