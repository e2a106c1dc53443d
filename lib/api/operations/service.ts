import * as z from 'zod';
import { servingGeneration } from '../../archive/generations.js';
import { changeSettings, settingsOf } from '../../archive/settings.js';
import { NOTHING } from '../../ports/query.js';
import { VERSION } from '../../version.js';
import { input, operation } from '../operation.js';

const origin = z
  .string()
  .trim()
  .max(300)
  .refine(
    (text) => /^https?:$/.test(URL.parse(text)?.protocol ?? ''),
    'must be an origin such as https://catalogue.example.org',
  );
const host = z
  .string()
  .trim()
  .toLowerCase()
  .max(300)
  .refine(
    (text) => URL.parse(`x://${text}`)?.host === text && !text.includes('*'),
    'must be a host such as catalogue.example.org or localhost:9000',
  );

const SettingsSchema = z
  .strictObject({
    corsOrigins: z.array(origin).max(100).describe('The origins of catalogues whose pages may call the API'),
    webhookHosts: z
      .array(host)
      .max(100)
      .describe('The hosts that webhooks may be sent to, with the port unless it is the default'),
    graceDays: z.number().min(0).max(3650).describe('For how long what is removed can be restored'),
    requestsPerMinute: z.int().min(60).describe('For each user or anonymous address, in each server process'),
  })
  .meta({ id: 'Settings' });

export const serviceOperations = {
  health: operation({
    method: 'GET',
    path: '/health',
    summary:
      'Check that the stores answer, and learn how to sign in. Storage and replay work without the search index.',
    rule: 'anyone',
    input: input({}),
    output: z.object({
      status: z.enum(['ok', 'degraded']),
      version: z.string(),
      contentUrl: z.string().optional(),
      oidc: z.object({ issuer: z.string(), clientId: z.string() }).optional(),
    }),
    async run({ archive, contentUrl, oidc }) {
      const generation = await servingGeneration(archive);
      const checks = await Promise.allSettled([
        archive.objects.head('archive/format.json'),
        archive.host.search.search(generation, { query: NOTHING, order: 'relevance', limit: 0 }),
      ]);
      const status = checks.every((check) => check.status === 'fulfilled' && check.value)
        ? ('ok' as const)
        : ('degraded' as const);
      return {
        status,
        version: VERSION,
        contentUrl,
        oidc: oidc && { issuer: oidc.settings.issuer, clientId: oidc.settings.clientId },
      };
    },
  }),

  getSettings: operation({
    method: 'GET',
    path: '/settings',
    summary: "See the installation's settings",
    rule: 'admin',
    input: input({}),
    output: SettingsSchema,
    run: ({ archive }) => settingsOf(archive),
  }),

  changeSettings: operation({
    method: 'PATCH',
    path: '/settings',
    summary: "Change the installation's settings",
    rule: 'admin',
    input: SettingsSchema.partial(),
    output: SettingsSchema,
    run: ({ archive, actor }, changes) =>
      changeSettings(archive, actor, {
        ...changes,
        corsOrigins: changes.corsOrigins?.map((text) => new URL(text).origin),
      }),
  }),
};
