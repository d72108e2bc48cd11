/** JSON Schemas for editors, which see a YAML file as it is typed and not as the gateway reads it. */
import { z } from 'zod';
import { declarative } from '../providers/declarative/adapter.js';
import { definitionSchema } from '../providers/declarative/schema.js';
import { shippedDefinitions, shippedSettings } from '../providers/declarative/settings.js';
import { adapters } from '../providers/index.js';
import { accountFile, gatewayFile } from '../src/config/schema.js';

type Schema = z.core.JSONSchema.JSONSchema;

const EXPANDED: Schema = { type: 'string', pattern: '\\$\\{[^}]+\\}' };
const QUOTED_NUMBER: Schema = { type: 'string', pattern: '^\\d+(\\.\\d+)?$' };
const TEXT: Schema = { type: ['string', 'number'] };
const SOME_NUMBERS = Array.from({ length: 12 }, (_, index) => '1'.repeat(index + 1));

/** The gateway reads a number as the text that was typed, so it can stand wherever such text can. */
function takesNumbers({ pattern, format }: Schema): boolean {
  return !format && SOME_NUMBERS.some((number) => new RegExp(pattern ?? '').test(number));
}

/** The other ways to write a value that fits this schema. */
function spellingsOf(schema: Schema): Schema[] {
  if (schema.type === 'integer' || schema.type === 'number') return [QUOTED_NUMBER, EXPANDED];
  if (schema.type !== 'string') return [];
  if (schema.enum) {
    const numbers = schema.enum.filter((word) => /^\d+$/.test(`${word}`)).map(Number);
    return numbers.length > 0 ? [{ enum: numbers }, EXPANDED] : [EXPANDED];
  }
  const isRestricted = schema.pattern ?? schema.format ?? schema.maxLength;
  return [...(takesNumbers(schema) ? [{ type: 'number' } as const] : []), ...(isRestricted ? [EXPANDED] : [])];
}

const typesOf = ({ type }: Schema) => [type ?? []].flat();

/**
 * A keyword applies only to its own type, so schemas of different types can be merged. Editors then give clearer
 * errors.
 */
const canJoin = (a: Schema, b: Schema) =>
  [a, b].every((one) => one.type && !one.enum) && !typesOf(a).some((type) => typesOf(b).includes(type));

function orElse(schema: Schema, others: Schema[]): Schema {
  if (others.length === 0) return schema;
  const { description, default: usual, ...rules } = schema;
  const choices: Schema[] = [];
  for (const choice of [rules, ...others].flatMap((one: Schema) => one.anyOf ?? [one])) {
    const index = choices.findIndex((earlier) => canJoin(earlier, choice));
    const earlier = choices[index];
    if (earlier) choices[index] = { ...earlier, ...choice, type: [...typesOf(earlier), ...typesOf(choice)] };
    else choices.push(choice);
  }
  return { description, default: usual, ...(choices.length === 1 ? choices[0] : { anyOf: choices }) };
}

const mapValues = (schemas: Record<string, unknown>, change: (schema: Schema, name: string) => Schema) =>
  Object.fromEntries(Object.entries(schemas).map(([name, schema]) => [name, change(schema as Schema, name)]));

function asTyped({ shorthand, ...schema }: Schema): Schema {
  const { properties, required = [], additionalProperties, items, anyOf, definitions } = schema;
  // A key with nothing after it counts as left out.
  const field = (inner: Schema, name: string) =>
    orElse(asTyped(inner), required.includes(name) ? [] : [{ type: 'null' }]);
  if (properties) schema.properties = mapValues(properties, field);
  if (definitions) schema.definitions = mapValues(definitions as Record<string, Schema>, asTyped);
  if (typeof additionalProperties === 'object') schema.additionalProperties = asTyped(additionalProperties);
  if (items) schema.items = asTyped(items as Schema);
  if (anyOf) schema.anyOf = anyOf.map(asTyped);
  const alone = (schema.items as Schema | undefined) ?? TEXT;
  return orElse(schema, shorthand ? [alone] : spellingsOf(schema));
}

function convert(schema: z.ZodType, reused: 'inline' | 'ref' = 'inline'): Schema {
  const { $schema: _dialect, ...converted } = z.toJSONSchema(schema, {
    target: 'draft-7',
    io: 'input',
    unrepresentable: 'any',
    reused,
    override({ zodSchema, jsonSchema }) {
      // Editors do not know all of zod's formats.
      if (jsonSchema.pattern) delete jsonSchema.format;
      const { def } = zodSchema._zod;
      // A JSON Schema's pattern has no flags, so it would refuse capitals that the gateway takes.
      const checks = (def.checks ?? []).map((check) => check._zod.def as { pattern?: RegExp });
      if (checks.some(({ pattern }) => pattern?.ignoreCase)) delete jsonSchema.pattern;
      // A `preprocess` before a list or a block lets one value stand for it.
      const isPreprocessed = def.type === 'pipe' && def.in._zod.def.type === 'transform';
      if (isPreprocessed && (jsonSchema.items ?? jsonSchema.properties)) jsonSchema.shorthand = true;
    },
  });
  return asTyped(converted);
}

const where = (key: string, value: string, rules: Schema): Schema => ({
  if: { properties: { [key]: { const: value } }, required: [key] },
  // oxlint-disable-next-line unicorn/no-thenable -- JSON Schema's own keyword
  then: rules,
});

function shippedSettingsSchema(definition: string): Schema {
  const declared = Object.entries(shippedSettings(definition));
  const value: Schema = { type: ['string', 'number', 'boolean'] };
  const settings = declared.map(([name, { about }]) => [
    name,
    { description: about, anyOf: [value, { type: 'array', items: value }] },
  ]);
  return {
    properties: { definition: {}, ...Object.fromEntries(settings) },
    required: declared.filter(([, spec]) => spec.default === undefined).map(([name]) => name),
    additionalProperties: false,
  };
}

function declarativeSettings(): Schema {
  const { properties: declarativeKeys = {}, ...settings } = convert(declarative.settings);
  const { description } = declarativeKeys.definition as Schema;
  const definition = {
    description,
    anyOf: [{ enum: shippedDefinitions() }, { $ref: 'definition.schema.json' }, EXPANDED],
  };
  return {
    ...settings,
    properties: { ...declarativeKeys, definition },
    oneOf: [{ required: ['definition'] }, { required: ['definition_file'] }],
    allOf: shippedDefinitions().map((name) => where('definition', name, shippedSettingsSchema(name))),
  };
}

function accountSchema(): Schema {
  const adapter = z.enum(adapters.map(({ name }) => name)).describe('The protocol that the provider speaks.');
  const allOf = adapters.map(({ name, settings }) => {
    const own = name === declarative.name ? declarativeSettings() : convert(settings);
    return where('adapter', name, { properties: { settings: own }, required: ['settings'] });
  });
  return { ...convert(accountFile.extend({ adapter })), allOf };
}

const file = (title: string, schema: Schema) => ({
  $schema: 'http://json-schema.org/draft-07/schema#',
  $comment: 'Written by `npm run generate`. `momogate config check` finds more than this can.',
  title,
  ...schema,
});

export const editorSchemas = () => ({
  gateway: file("momogate's gateway.yaml", convert(gatewayFile)),
  account: file('A momogate account: providers/ID.yaml', accountSchema()),
  definition: file("A provider's protocol, for momogate's declarative adapter", convert(definitionSchema, 'ref')),
});
