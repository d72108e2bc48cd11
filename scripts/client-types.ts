/** Writes the client's types from the OpenAPI document. It knows only the keywords that the document uses. */
import { nameIn, type Schema } from '../src/api/contract/components.js';
import type { OpenApiDocument } from '../src/api/contract/openapi.js';
import type { Operation } from '../src/api/contract/operation.js';

const LINE = /\S.{0,108}(?=\s|$)/g;

function comment(text: string | undefined): string {
  const lines = text?.match(LINE) ?? [];
  if (lines.length <= 1) return text ? `/** ${text} */\n` : '';
  return `/**\n${lines.map((line) => ` * ${line}\n`).join('')} */\n`;
}

const union = (words: string[]) => words.map((word) => JSON.stringify(word)).join(' | ');

function objectOf({ properties, additionalProperties: values, required = [] }: Schema): string {
  if (!properties) return `Record<string, ${values && values.type ? typeOf(values) : 'unknown'}>`;
  const fields = Object.entries(properties).map(([name, field]) => {
    const type = required.includes(name) ? `: ${typeOf(field)}` : `?: ${typeOf(field)} | undefined`;
    return `${comment(field.description)}${name}${type};\n`;
  });
  return fields.length > 0 ? `{\n${fields.join('')}}` : 'Record<string, never>';
}

function typeOf(schema: Schema): string {
  const { $ref, anyOf, items, type, 'x-extensible-enum': known } = schema;
  if ($ref) return nameIn($ref);
  if (anyOf) return [...new Set(anyOf.map(typeOf))].join(' | ');
  if (schema.enum) return union(schema.enum);
  // Takes any string, while an editor still offers the known ones.
  if (known) return `${union(known)} | (string & {})`;
  if (items) return `Array<${typeOf(items)}>`;
  if (type === 'object') return objectOf(schema);
  if (!type) throw new Error(`Teach scripts/client-types.ts to write a type for ${JSON.stringify(schema)}`);
  return [type].flat().join(' | ').replace('integer', 'number');
}

const declare = (name: string, schema: Schema) =>
  `${comment(schema.description)}export type ${name} = ${typeOf(schema)};`;

function queryOf({ operationId, parameters = [] }: Operation): string[] {
  const inQuery = parameters.filter((parameter) => parameter.in === 'query');
  const schema = {
    type: 'object',
    properties: Object.fromEntries(inQuery.map(({ name, schema, description }) => [name, { ...schema, description }])),
    required: inQuery.filter(({ required }) => required).map(({ name }) => name),
  };
  const name = `${operationId.replace(/^./, (first) => first.toUpperCase())}Query`;
  return inQuery.length > 0 ? [declare(name, schema)] : [];
}

export function clientTypes({ paths, components }: OpenApiDocument): string {
  const calls = Object.entries(paths).flatMap(([path, item]) =>
    Object.entries(item).flatMap(([method, operation]) => (operation.security ? [] : { method, path, ...operation })),
  );
  const replies = calls.map(
    ({ operationId, responses }) =>
      `${operationId}: ${typeOf(Object.values(responses[200]?.content ?? {})[0]?.schema ?? {})};`,
  );
  const routes = calls.map(
    ({ operationId, method, path }) => `${operationId}: { method: '${method.toUpperCase()}', path: '${path}' },`,
  );
  return [
    '// Written by `npm run generate` from the OpenAPI document. To change it, change src/api/contract.',
    ...Object.entries(components.schemas).map(([name, schema]) => declare(name, schema)),
    ...calls.flatMap(queryOf),
    `/** What each call answers with. */\nexport type Replies = {\n${replies.join('\n')}\n};`,
    `export const ROUTES = {\n${routes.join('\n')}\n} as const;`,
  ].join('\n\n');
}
