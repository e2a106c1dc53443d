import type { SQSBatchResponse, SQSEvent } from 'aws-lambda';
import { archive } from '../bin/aws.js';
import { onStagingEvents } from '../lib/hosts/aws/staging-events.js';
import { takeStaged } from '../lib/imports/staging.js';

export const handler = (event: SQSEvent): Promise<SQSBatchResponse> =>
  onStagingEvents(event, (keys) => takeStaged(archive, keys));
