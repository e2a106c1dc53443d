import querystring from 'node:querystring';
import type { SQSBatchResponse, SQSEvent } from 'aws-lambda';

/**
 * The keys that an EventBridge event of S3 may mean. S3's older notifications are form-encoded and AWS does not say
 * whether these are, so both readings are given. Only one that names an object in staging has any effect.
 */
function keysOf(body: string): string[] {
  const { key } = JSON.parse(body).detail.object as { key: string };
  return [key, querystring.unescape(key.replaceAll('+', ' '))];
}

/** Hands a batch of events on together. If that fails they go one by one, so that a bad one holds up no other. */
export async function onStagingEvents(
  { Records }: SQSEvent,
  take: (keys: string[]) => Promise<unknown>,
): Promise<SQSBatchResponse> {
  async function succeeds(records: SQSEvent['Records']): Promise<boolean> {
    try {
      await take(records.flatMap(({ body }) => keysOf(body)));
      return true;
    } catch (error) {
      console.error(error);
      return false;
    }
  }
  const batchItemFailures = [];
  for (const record of (await succeeds(Records)) ? [] : Records)
    if (!(await succeeds([record]))) batchItemFailures.push({ itemIdentifier: record.messageId });
  return { batchItemFailures };
}
