import * as z from 'zod';
import { VERSION } from '../../version.js';
import { type AnyOperation, type Rule, usesQuery } from '../operation.js';
import { OPERATION_GROUPS } from '../operations.js';
import { inputSchemaOf } from './requests.js';

const WHO: Record<Rule, string> = {
  anyone: 'Anyone may call this, and sees only what is theirs to see.',
  user: 'For those who are signed in.',
  admin: 'For administrators.',
  reader: "For the collection's readers; for anyone if it is public.",
  curator: "For the collection's curators and its owner.",
  owner: "For the collection's owner.",
  job: "For the job's submitter and the curators of its collection.",
};

const Problem = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    detail: z.string(),
    field: z.string().optional().describe('The input field at fault'),
  })
  .describe('An error, as RFC 9457 has it. What is private and what is missing give the same one.');

const BYTES = {
  'application/octet-stream': { schema: { type: 'string', contentMediaType: 'application/octet-stream' } },
};

export function openApiDocument(): object {
  const schemas: Record<string, unknown> = {};
  /** Moves named schemas to the document's components. */
  const schemaOf = (type: z.ZodType) => {
    const {
      $schema: _,
      $defs,
      ...schema
    } = JSON.parse(
      JSON.stringify(z.toJSONSchema(z.object({ type }), { io: 'input' })).replaceAll(
        '"#/$defs/',
        '"#/components/schemas/',
      ),
    );
    Object.assign(schemas, $defs);
    return schema.properties.type;
  };
  const error = { description: 'An error', content: { 'application/problem+json': { schema: schemaOf(Problem) } } };

  function describe(id: string, tag: string, operation: AnyOperation) {
    const { properties = {}, required = [] } = inputSchemaOf(operation);
    const inPath = (name: string) => operation.path.includes(`{${name}}`);
    const parameters = Object.entries(properties)
      .filter(([name]) => inPath(name) || usesQuery(operation))
      .map(([name, schema]) => ({
        name,
        in: inPath(name) ? 'path' : 'query',
        required: required.includes(name),
        schema,
      }));
    const inBody = Object.entries(operation.input.shape as z.ZodRawShape).filter(([name]) => !inPath(name));
    const json = (type: z.ZodType) => ({ 'application/json': { schema: schemaOf(type) } });
    const content = operation.takesBytes
      ? BYTES
      : !usesQuery(operation) && inBody.length > 0 && json(z.strictObject(Object.fromEntries(inBody)));
    const responses =
      typeof operation.output === 'string'
        ? {
            200: { description: 'The bytes', content: BYTES },
            206: { description: 'The range that was asked for', content: BYTES },
            307: { description: 'The bytes are at a short-lived link' },
          }
        : { 200: { description: 'Done', content: json(operation.output) } };
    return {
      operationId: id,
      tags: [tag],
      summary: operation.summary,
      description: WHO[operation.rule as Rule],
      'x-rule': operation.rule,
      parameters,
      requestBody: content ? { required: true, content } : undefined,
      responses: { ...responses, default: { $ref: '#/components/responses/Error' } },
    };
  }

  const paths: Record<string, Record<string, unknown>> = {};
  for (const [tag, group] of Object.entries(OPERATION_GROUPS)) {
    for (const [id, operation] of Object.entries<AnyOperation>(group)) {
      paths[operation.path] = {
        ...paths[operation.path],
        [operation.method.toLowerCase()]: describe(id, tag, operation),
      };
    }
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Fonds', version: VERSION, license: { name: 'AGPL-3.0-or-later', identifier: 'AGPL-3.0-or-later' } },
    servers: [{ url: '/api/v1' }],
    security: [{ bearer: [] }, {}],
    paths,
    components: {
      schemas,
      responses: { Error: error },
      securitySchemes: {
        bearer: {
          type: 'http',
          scheme: 'bearer',
          description: "An API token, or a token of the institution's OpenID Connect provider",
        },
      },
    },
  };
}
