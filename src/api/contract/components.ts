/** Turns zod schemas into the JSON Schemas of the OpenAPI document. */
import { z } from 'zod';

/** `x-extensible-enum` lists the values known today, and unlike `enum` admits others. */
export type Schema = {
  $ref?: string;
  type?: string | string[];
  description?: string;
  format?: string;
  default?: unknown;
  maxLength?: number;
  enum?: string[];
  'x-extensible-enum'?: string[];
  'x-enum-descriptions'?: string[];
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | false;
  required?: string[];
  examples?: unknown[];
};

const components = z.registry<{ id: string }>();

/** Gives a schema its name in the document, and so in the client's types. */
export function named<Type extends z.ZodType>(id: string, schema: Type): Type {
  components.add(schema, { id });
  return schema;
}

/** A fixed set of words, each with its meaning. */
export const wordsOf = <Word extends string>(meanings: Record<Word, string>) =>
  z.enum(Object.keys(meanings) as Word[]).meta({ 'x-enum-descriptions': Object.values(meanings) });

/** As `wordsOf`, for a set that a later version may add to. */
export const growingWordsOf = <Word extends string>(meanings: Record<Word, string>) =>
  wordsOf(meanings).meta({ 'x-extensible-enum': Object.keys(meanings) });

const OPTIONS = {
  // With `input`, an object allows further fields unless it is strict. Replies then allow them, and requests do not.
  io: 'input',
  override({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }) {
    if (jsonSchema['x-extensible-enum']) delete jsonSchema.enum;
    if (jsonSchema.format) delete jsonSchema.pattern;
    if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  },
} as const;

const uri = (id: string) => `#/components/schemas/${id}`;

export const nameIn = (ref: string): string => ref.slice(ref.lastIndexOf('/') + 1);

export function componentSchemas(): Record<string, Schema> {
  const { schemas } = z.toJSONSchema(components, { ...OPTIONS, uri });
  return Object.fromEntries(
    Object.entries(schemas).map(([id, { $schema: _dialect, $id: _uri, ...schema }]) => [id, schema as Schema]),
  );
}

/** Returns a reference for a named schema, and the whole schema for any other. */
export function schemaOf(schema: z.ZodType): Schema {
  const id = components.get(schema)?.id;
  if (id) return { $ref: uri(id) };
  const { $schema: _dialect, ...inline } = z.toJSONSchema(schema, OPTIONS);
  return inline as Schema;
}
