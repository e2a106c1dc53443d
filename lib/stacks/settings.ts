import { readFileSync } from 'node:fs';
import * as z from 'zod';
import { FondsError, messageOf } from '../errors.js';

const whole = (least: number, most: number, usual: number) => z.int().min(least).max(most).default(usual);
const text = z.string().trim();
const email = text.toLowerCase().pipe(z.email());
const hostName = text.toLowerCase().regex(/^(?:[a-z\d][a-z\d-]*\.)+[a-z][a-z\d-]*$/, 'must be a host name');

const lane = (jobs: number, shards: number) =>
  z.strictObject({ jobs: whole(1, 50, jobs), shards: whole(1, 1000, shards) }).prefault({});

const domains = z
  .strictObject({
    api: hostName,
    content: hostName,
    certificateArn: text.regex(/^arn:aws:acm:us-east-1:\d{12}:certificate\/.+/, 'must be a certificate in us-east-1'),
  })
  .refine(({ api, content }) => !`.${api}`.endsWith(`.${content}`), {
    path: ['api'],
    error: 'must not be the content domain or lie below it, where archived pages run',
  });

/** The most memory that Fargate gives a task of each size, in GiB, and the step between its sizes. */
const FARGATE: Record<number, [most: number, step: number]> = {
  1: [8, 1],
  2: [16, 1],
  4: [30, 1],
  8: [60, 4],
  16: [120, 8],
};

/** docs/deployment.md describes each. */
const SettingsSchema = z.strictObject({
  name: text
    .regex(/^[a-z](?:[a-z\d-]{0,22}[a-z\d])?$/, 'must be up to 24 lower-case letters, digits and hyphens')
    .refine((name) => !/aws|amazon|cognito/.test(name), 'must not hold aws, amazon or cognito, which Cognito refuses'),
  region: text.regex(/^[a-z]{2}-[a-z]+-\d$/, 'must be a region such as eu-west-2'),
  account: text.regex(/^\d{12}$/, 'must be 12 digits').optional(),
  administrators: z.array(email).min(1).max(20),
  alarmEmail: email,
  monthlyBudgetUsd: whole(1, 1e7, 200),
  logDays: z.literal([7, 14, 30, 60, 90, 180, 365, 731, 1827, 3653]).default(90),
  sourceBuckets: z
    .array(text.regex(/^[a-z\d][a-z\d.-]{1,61}[a-z\d]$/, "must be a bucket's name, without s3://"))
    .max(20)
    .default([]),
  storage: z
    .strictObject({
      originalsClass: z
        .enum(['STANDARD', 'INTELLIGENT_TIERING', 'STANDARD_IA', 'GLACIER_IR', 'GLACIER', 'DEEP_ARCHIVE'])
        .default('STANDARD'),
      originalsAfterDays: whole(30, 3650, 30),
      resultDays: whole(8, 3650, 90),
      secondCopy: z.boolean().default(false),
    })
    .prefault({}),
  search: z
    .strictObject({
      instanceType: text.regex(/^\w+\.\w+\.search$/, 'must be such as t3.small.search').default('t3.small.search'),
      nodes: whole(1, 80, 1),
      diskGiB: whole(10, 24_576, 20),
      shards: whole(1, 1000, 1),
    })
    .prefault({}),
  jobs: z
    .strictObject({
      example: lane(2, 4),
      full: lane(3, 20),
      lambdaShardMiB: whole(0, 4096, 600),
      lambdaMemoryMiB: whole(1024, 10_240, 1769),
    })
    .prefault({}),
  batch: z
    .strictObject({
      vcpus: z.literal([1, 2, 4, 8, 16]).default(1),
      memoryGiB: whole(2, 120, 4),
      diskGiB: whole(21, 200, 50),
      spot: z.boolean().default(false),
    })
    .refine(
      ({ vcpus, memoryGiB }) => {
        const [most = 0, step = 1] = FARGATE[vcpus] ?? [];
        return memoryGiB >= 2 * vcpus && memoryGiB <= most && memoryGiB % step === 0;
      },
      { path: ['memoryGiB'], error: 'is not a size that Fargate offers with that many vcpus' },
    )
    .prefault({}),
  access: z
    .strictObject({
      concurrency: whole(1, 10_000, 50),
      requestsPerSecond: whole(1, 2500, 200),
      robots: z.enum(['disallow', 'allow']).default('disallow'),
      domains: domains.optional(),
    })
    .prefault({}),
});

export type SettingsInput = z.input<typeof SettingsSchema>;
export type Settings = z.output<typeof SettingsSchema>;

/** Fills in the defaults. The error names every setting that is wrong. */
export function checkSettings(given: SettingsInput, source = 'The settings'): Settings {
  const { data, error } = SettingsSchema.safeParse(given);
  if (data) return data;
  const faults = error.issues.map(({ path, message }) => [path.join('.'), message].filter(Boolean).join(': '));
  throw new FondsError('invalid', `${source}: ${faults.join('; ')}`);
}

export function readSettings(file: string): Settings {
  let given: SettingsInput;
  try {
    given = JSON.parse(new TextDecoder().decode(readFileSync(file)));
  } catch (error) {
    throw new FondsError('invalid', `${file} cannot be read as JSON in UTF-8 (${messageOf(error)}).`);
  }
  return checkSettings(given, file);
}
