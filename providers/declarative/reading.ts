/** Finds values in a provider's message, by plain paths or by expressions. */
import { field, type Json, parseBody } from '../../src/adapter/index.js';
import { compileExpression, type Scope } from './expressions.js';
import { Place } from './mistakes.js';
import { type ConditionSpec, FACTS, type Fact, type ReadingSpec, type UnwrapSpec } from './schema.js';
import { compileText, isTemplate, soleExpression } from './templates.js';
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

/** `holds` gives undefined when it cannot tell, as when an expression names a field that the message lacks. */
export type Condition = Sources & { holds(message: Message): boolean | undefined };

export function compileCondition(spec: ConditionSpec | undefined, place: Place, scope: Scope): Condition | undefined {
  if (spec === undefined) return undefined;
  if (typeof spec !== 'string') return tableCondition(spec, place);
  const source = soleExpression(spec);
  if (source === undefined) {
    place.report('Write a table of paths and values, such as { code: 201 }, or one expression in "{{ }}".');
    return undefined;
  }
  const expression = compileExpression(source, place, scope, 'condition');
  return {
    paths: [],
    variables: expression.uses,
    holds(message) {
      const { value } = orProblem(() => expression.evaluate(message));
      return typeof value === 'boolean' ? value : undefined;
    },
  };
}

function tableCondition(table: Record<string, string[]>, place: Place): Condition {
  const rows = Object.entries(table);
  if (rows.length === 0) place.report('An empty table would match every message. Add a path and its value.');
  const valueAt = (message: Message, path: string) =>
    path === 'http_status' ? message.http_status?.toString() : textAt(message.body, path);
  return {
    paths: Object.keys(table),
    variables: [],
    holds: (message) => rows.every(([path, values]) => values.includes(valueAt(message, path) ?? '')),
  };
}

/** A value, or the reason why there is none. */
export type Found<Value = string> = { value?: Value | undefined; problem?: string };

export function orProblem<Value>(work: () => Value | undefined): Found<Value> {
  try {
    return { value: work() };
  } catch (error) {
    return { problem: (error as Error).message };
  }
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

/** A definition writes this in place of the amount's path if the provider never states the amount. */
const NOT_REPORTED = 'not_reported';

export type Facts = Partial<Record<Fact, string>> & { amountOptional: boolean };

/** The `at` and `read` of one kind of message. */
export class Reader {
  readonly selectors = new Map<Fact, Selector>();
  readonly sources: Sources;
  private readonly besideFee: Selector;

  constructor(
    private readonly spec: ReadingSpec,
    place: Place,
    scope: Scope,
  ) {
    for (const fact of FACTS) {
      const choices = spec.read[fact]?.filter((choice) => fact !== 'amount' || choice !== NOT_REPORTED);
      const encode = fact === 'page' ? encodeAfterStart : undefined;
      if (choices)
        this.selectors.set(fact, compileSelector(choices, place.at('read', fact), { scope, at: spec.at, encode }));
    }
    this.sources = allSources([...this.selectors.values()]);
    const feePaths = (spec.read.fee ?? []).filter((choice) => !isTemplate(choice));
    this.besideFee = compileSelector(feePaths.flatMap(currencyPathsBeside), new Place(), { scope, at: spec.at });
  }

  has(fact: Fact): boolean {
    return this.selectors.has(fact);
  }

  /** What `at` points to: the payment, a list of payments, or nothing. */
  item({ body }: Message): Json | undefined {
    if (!this.spec.at) return body;
    return this.spec.at.map((path) => field(body, path)).find((value) => typeof value === 'object' && value !== null);
  }

  facts(message: Message, item = this.item(message)): Facts {
    const found = [...this.selectors].map(([fact, selector]) => [fact, selector.find(message, item).value]);
    const fee_currency = this.feeCurrency(message, item);
    return {
      ...Object.fromEntries(found),
      fee_currency,
      amountOptional: this.spec.read.amount?.includes(NOT_REPORTED) ?? false,
    };
  }

  /**
   * Returns empty text if `fee_currency` has a path and the message has nothing there. The fee is then dropped, so that
   * its currency is not guessed.
   */
  private feeCurrency(message: Message, item: Json | undefined): string | undefined {
    const stated = this.selectors.get('fee_currency');
    return stated ? (stated.find(message, item).value ?? '') : this.besideFee.find(message, item).value;
  }
}

/** The paths at which providers usually name a fee's currency, given the path of the fee. */
const currencyPathsBeside = (path: string): string[] => [
  ...['_currency', 'Currency', '.@currency'].map((ending) => path + ending),
  ...['currency', 'currency_code', 'currencyCode'].flatMap((name) =>
    path.includes('.') ? path.replace(/[^.]+$/, name) : [],
  ),
];

/** URL-encodes each expression's value, except at the start, where an expression may give a whole base URL. */
export const encodeAfterStart = (value: string, index: number): string =>
  index === 0 ? value : encodeURIComponent(value);
