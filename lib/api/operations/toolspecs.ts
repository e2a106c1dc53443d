import * as z from 'zod';
import type { Toolspec } from '../../formats/toolspec/toolspec.js';
import { done, input, operation } from '../operation.js';

const catalogue = () => import('../../tools/catalogue.js');

export const tool = z.string().max(128).describe('The name of a toolspec');

const ArgumentSchema = z.object({
  name: z.string(),
  required: z.boolean(),
  description: z.string().optional(),
  default: z.string().optional(),
  allowed: z.array(z.string()).describe('Any value will do if there are none'),
});

const ToolSchema = z
  .object({
    name: z.string(),
    version: z.string().optional(),
    builtIn: z.boolean(),
    operations: z.array(
      z.object({
        name: z.string(),
        description: z.string().optional(),
        command: z.string(),
        batched: z.boolean().describe('It takes many files at once'),
        inputs: z.array(ArgumentSchema),
        outputs: z.array(ArgumentSchema),
        parameters: z.array(ArgumentSchema),
      }),
    ),
  })
  .meta({ id: 'Tool' });

export type Tool = z.output<typeof ToolSchema>;

export const describeTool = ({
  name,
  version,
  operations,
  builtIn = false,
}: Toolspec & { builtIn?: boolean }): Tool => ({
  name,
  version,
  builtIn,
  operations: operations.map((each) => {
    const ofKind = (wanted: string) =>
      each.arguments.filter(({ kind }) => kind === wanted).map(({ kind: _, extension: __, ...argument }) => argument);
    return {
      name: each.name,
      description: each.description,
      command: each.command,
      batched: each.batch !== undefined,
      inputs: ofKind('input'),
      outputs: ofKind('output'),
      parameters: ofKind('parameter'),
    };
  }),
});

export const toolspecOperations = {
  listTools: operation({
    method: 'GET',
    path: '/tools',
    summary: 'List the built-in and registered toolspecs, with their operations',
    rule: 'user',
    input: input({}),
    output: z.object({ entries: z.array(ToolSchema) }),
    run: async ({ archive }) => ({ entries: (await (await catalogue()).listToolspecs(archive)).map(describeTool) }),
  }),

  registerToolspec: operation({
    method: 'PUT',
    path: '/tools/{tool}',
    summary: 'Register a SCAPE toolspec, sent as XML. Any user may then run its commands.',
    rule: 'admin',
    input: input({ tool }),
    takesBytes: 100_000,
    output: ToolSchema,
    run: async ({ archive, actor, body = [] }, given) =>
      describeTool(await (await catalogue()).registerToolspec(archive, actor, given.tool, Buffer.from(body))),
  }),

  removeToolspec: operation({
    method: 'DELETE',
    path: '/tools/{tool}',
    summary: 'Withdraw a registered toolspec',
    rule: 'admin',
    input: input({ tool }),
    output: done,
    async run({ archive, actor }, given) {
      await (await catalogue()).removeToolspec(archive, actor, given.tool);
      return {};
    },
  }),
};
