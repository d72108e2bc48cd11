import { LosslessNumber, parse } from 'lossless-json';

/** JSON with every number kept as its text, so that `9007199254740993` and `150.00` survive. */
export type Json = string | boolean | null | Json[] | { [name: string]: Json };

const UTF8 = new TextDecoder();

/** Undefined for anything that is not JSON, or that gives one name two values. */
export function parseJson(bytes: Buffer | string): Json | undefined {
  try {
    return parse(typeof bytes === 'string' ? bytes : UTF8.decode(bytes), null, (text) => text) as Json;
  } catch {
    return undefined;
  }
}

/** A decimal that is sent as a JSON number without passing through a float. */
export const exactNumber = (decimal: string): unknown => new LosslessNumber(decimal);

/** The value at a dotted path, such as `data.items.0.id`. Pass a list where a name has a dot in it. */
export function field(json: Json | undefined, path: string | string[]): Json | undefined {
  let value = json;
  for (const name of typeof path === 'string' ? path.split('.') : path) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, name)) return undefined;
    value = (value as Record<string, Json>)[name];
  }
  return value;
}

/** The first of these paths that holds a string or number that is not empty. */
export function text(json: Json | undefined, ...paths: string[]): string | undefined {
  for (const path of paths) {
    const value = field(json, path);
    if (typeof value === 'string' && value !== '') return value;
  }
  return undefined;
}

/** As `text`, but throws when it is missing: the core then takes the whole answer for "unknown". */
export function required(json: Json | undefined, ...paths: string[]): string {
  const value = text(json, ...paths);
  if (value === undefined) throw new Error(`The provider's message has no ${paths.join(' or ')}`);
  return value;
}

/** The list at a path. A lone object counts as a list of one. */
export function list(json: Json | undefined, path?: string): Json[] {
  const value = path === undefined ? json : field(json, path);
  if (Array.isArray(value)) return value;
  return typeof value === 'object' && value !== null ? [value] : [];
}

/** A row of a status table. Unlike indexing, it finds nothing for a provider's `constructor`. */
export const lookUp = <Row>(table: Record<string, Row>, name: string | undefined): Row | undefined =>
  name !== undefined && Object.hasOwn(table, name) ? table[name] : undefined;
