/** Finds one value in a provider's message, by a plain path or by an expression. */
import { field, type Json, parseBody } from '../../src/adapter/index.js';
import type { Scope } from './expressions.js';
import { type Found, orProblem, type Place } from './mistakes.js';
import type { UnwrapSpec } from './schema.js';
import { compileText, isTemplate } from './templates.js';
import type { Message } from './variables.js';

/**
 * The paths and variables that something reads from a message. They are compared with what a signature covers. Paths
 * start at the top of the body.
 */
export type Sources = { paths: string[]; variables: string[] };

export const allSources = (parts: (Sources | undefined)[]): Sources => ({
  paths: parts.flatMap((part) => part?.paths ?? []),
  variables: parts.flatMap((part) => part?.variables ?? []),
});

export function textAt(json: Json | undefined, path: string): string | undefined {
  // An XML element that has attributes keeps its text beside them.
  const value = field(json, `${path}.#text`) ?? field(json, path);
  return (typeof value === 'string' && value !== '') || typeof value === 'boolean' ? `${value}` : undefined;
}

export type Selector = Sources & { written: string; find(message: Message, item: Json | undefined): Found };

type Surroundings = { scope: Scope; at?: string[] | undefined; encode?: (value: string, index: number) => string };

/**
 * Compiles a list of paths and templates, of which the first that gives text is used. A path starts at the item that
 * `at` points to, or at the top of the body if it begins with `$.`.
 */
export function compileSelector(choices: string[], place: Place, { scope, at, encode }: Surroundings): Selector {
  const finders = choices.map((choice): Omit<Selector, 'written'> => {
    if (isTemplate(choice)) {
      const template = compileText(choice.trim(), place, { ...scope, item: 'dyn' }, encode);
      return {
        paths: [],
        variables: template.uses,
        find: (message, item) => orProblem(() => template.render({ ...message, item }) || undefined),
      };
    }
    if (/[[\]]/.test(choice)) place.report(`Write "${choice}" with dots alone, as in data.items.0.id.`);
    const fromTop = choice.startsWith('$.');
    const path = fromTop ? choice.slice(2) : choice;
    return {
      paths: fromTop || !at ? [path] : at.map((start) => `${start}.${path}`),
      variables: [],
      find: ({ body }, item) => ({ value: textAt(fromTop ? body : item, path) }),
    };
  });
  return {
    ...allSources(finders),
    written: choices.join(', '),
    find(message, item) {
      const results = finders.map((finder) => finder.find(message, item));
      return results.find(({ value }) => value !== undefined) ?? results.find(({ problem }) => problem) ?? {};
    },
  };
}

export type Unwrap = Sources & { open(message: Message): Json | undefined };

/** Finds the message inside an envelope. If there is none, as in a plain error, the outer message is used. */
export function compileUnwrap(spec: UnwrapSpec, place: Place, scope: Scope): Unwrap | undefined {
  if (!spec) return undefined;
  const inner = compileSelector([spec.text], place.at('text'), { scope });
  return {
    paths: [],
    variables: ['body', ...inner.variables],
    open: (message) => parseBody(inner.find(message, message.body).value ?? '', spec.format) ?? message.body,
  };
}

/** URL-encodes each expression's value, except at the start, where an expression may give a whole base URL. */
export const encodeAfterStart = (value: string, index: number): string =>
  index === 0 ? value : encodeURIComponent(value);
