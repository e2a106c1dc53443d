import type { Context } from 'hono';
import * as z from 'zod';
import { FondsError } from '../../errors.js';
import { MIB } from '../../formats/bytes.js';
import { type AnyOperation, usesQuery } from '../operation.js';

export const JSON_LIMIT = MIB;

type Property = { type?: string; items?: Property };

const known = new WeakMap<AnyOperation, { properties?: Record<string, Property>; required?: string[] }>();

export function inputSchemaOf(operation: AnyOperation) {
  let schema = known.get(operation);
  if (!schema) {
    schema = z.toJSONSchema(operation.input, { io: 'input' }) as object;
    known.set(operation, schema);
  }
  return schema;
}

/** A path or query has only text. What does not fit its type is left as it is, for the schema to refuse by name. */
function typed(values: string[], { type, items = {} }: Property = {}): unknown {
  if (type === 'array') return values.map((value) => typed([value], items));
  if (values.length > 1) return values;
  const [text = ''] = values;
  if (type === 'integer' || type === 'number')
    return text.trim() === '' || Number.isNaN(Number(text)) ? text : Number(text);
  if (type === 'boolean') return /^(?:true|1|)$/i.test(text) || (/^(?:false|0)$/i.test(text) ? false : text);
  return text;
}

async function readBody(request: Request, limit: number): Promise<Buffer> {
  const tooLarge = () => new FondsError('too-large', `The body is larger than ${limit} bytes.`, 'body');
  if (Number(request.headers.get('content-length')) > limit) throw tooLarge();
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of request.body ?? []) {
    size += chunk.length;
    if (size > limit) throw tooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function parseObject(bytes: Buffer): object {
  let value: unknown;
  try {
    value = bytes.length > 0 ? JSON.parse(new TextDecoder().decode(bytes)) : {};
  } catch {
    throw new FondsError('invalid', 'The body is not JSON.', 'body');
  }
  if (typeof value !== 'object' || value === null || Array.isArray(value))
    throw new FondsError('invalid', 'The body must be a JSON object.', 'body');
  return value;
}

/** An operation's input from a request's path and its query or body. */
export async function readRequest(
  context: Context,
  operation: AnyOperation,
): Promise<{ input: Record<string, unknown>; body?: Buffer }> {
  const { properties = {} } = inputSchemaOf(operation);
  const fromText = (entries: [string, string[]][]) =>
    Object.fromEntries(
      entries.map(([name, values]) => [
        name,
        typed(values, Object.hasOwn(properties, name) ? properties[name] : undefined),
      ]),
    );
  const inPath = fromText(Object.entries(context.req.param()).map(([name, value]) => [name, [String(value)]]));
  if (!usesQuery(operation))
    return { input: { ...parseObject(await readBody(context.req.raw, JSON_LIMIT)), ...inPath } };
  const body = operation.takesBytes ? await readBody(context.req.raw, operation.takesBytes) : undefined;
  return { input: { ...fromText(Object.entries(context.req.queries())), ...inPath }, body };
}
