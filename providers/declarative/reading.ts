/** Reads the facts of a payment, such as its status and amount, from a provider's message. */
import { field, type Json } from '../../src/adapter/index.js';
import type { Scope } from './expressions.js';
import { Place } from './mistakes.js';
import { FACTS, type Fact, type ReadingSpec } from './schema.js';
import { allSources, compileSelector, encodeAfterStart, type Selector, type Sources } from './selectors.js';
import { isTemplate } from './templates.js';
import type { Message } from './variables.js';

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

  get namesTransfer(): boolean {
    return this.has('our_ref') || this.has('their_ref');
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
