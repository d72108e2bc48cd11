/** The `status` and `search` calls, which query the provider for a transfer's status. */
import { type Attempt, isInconclusive, NOT_FOUND, type Observation, refOf } from '../../src/adapter/index.js';
import { type Call, compileCall } from './calls.js';
import { type Condition, compileCondition } from './conditions.js';
import type { Scope } from './expressions.js';
import type { Place } from './mistakes.js';
import { type Facts, Reader } from './reading.js';
import type { QuerySpec } from './schema.js';
import { compileSelector, encodeAfterStart, type Selector } from './selectors.js';
import { isUnpaid, type Statuses } from './statuses.js';
import { type OperationContext, unanswered, variablesFor } from './steps.js';
import { type Message, replyMessage, replyScope, type Session, type Terms } from './variables.js';

const MOST_LINKS = 3;

export class Query {
  readonly call: Call;
  readonly reader: Reader;
  readonly needsTheirRef: boolean;
  private readonly statuses: Statuses;
  private readonly terms: Terms;
  private readonly link: Selector | undefined;
  private readonly notFound: Condition | undefined;

  constructor(spec: QuerySpec, place: Place, scope: Scope, context: OperationContext) {
    const replies = replyScope(context.declared);
    this.statuses = context.statuses;
    this.terms = context.terms;
    this.link =
      spec.follow && compileSelector(spec.follow, place.at('follow'), { scope: replies, encode: encodeAfterStart });
    this.call = compileCall(spec, place, { ...scope, their_ref: 'string' }, context);
    this.reader = new Reader(spec, place, replies);
    this.notFound = compileCondition(spec.not_found, place.at('not_found'), replies);
    this.needsTheirRef = this.call.uses.includes('their_ref');
    if (!this.reader.has('status')) place.at('read').report('Add status: the path of the status in the reply.');
    if (!['our_ref', 'their_ref', 'saved', 'payment'].some((name) => this.call.uses.includes(name))) {
      place.report('This call names no transfer. Put {{ our_ref }} or {{ their_ref }} in it.');
    }
    this.statuses.checkReader(this.reader, place);
  }

  /** Whether the provider has a payment under our reference that has been paid, or may yet be. */
  async knows(session: Session, attempt: Attempt): Promise<boolean> {
    return (await this.find(session, attempt)).some((facts) =>
      this.statuses.outcomesOf(facts)?.some((one) => !isUnpaid(one)),
    );
  }

  async run(session: Session, attempt: Attempt): Promise<Observation[]> {
    const [facts, ...others] = await this.find(session, attempt);
    if (!facts) return [NOT_FOUND];
    if (others.length > 0) {
      return [
        {
          about: [],
          kind: 'needs_person',
          reason: `The provider has ${others.length + 1} payments under our reference.`,
        },
      ];
    }
    return this.statuses.observe(facts) ?? [{ ...this.statuses.subject(facts), kind: 'unknown' }];
  }

  private async find(session: Session, attempt: Attempt): Promise<Facts[]> {
    const variables = variablesFor(attempt, this.terms);
    let reply = await this.call.send(session, variables, { readOnly: true });
    // Only the first reply can mean "not found". If it has a link, the provider knows the payment, even if the link
    // then gives a 404.
    if (!isInconclusive(reply) && this.notFound?.holds(replyMessage(reply, session))) return [];
    for (let followed = 0; ; followed++) {
      const message = replyMessage(reply, session);
      if (!this.call.accepts(reply, session)) throw unanswered(reply, this.reader.facts(message), this.statuses);
      const link = this.link?.find(message, message.body).value;
      if (!link) return this.answersAbout(attempt, message);
      if (followed === MOST_LINKS) throw new Error(`The provider's links go on for more than ${MOST_LINKS} replies`);
      reply = await this.call.follow(session, variables, link);
    }
  }

  /** Undefined if the entry has no reference that can be compared with the attempt's. */
  private isAbout(attempt: Attempt, { our_ref, their_ref }: Facts): boolean | undefined {
    if (our_ref) return our_ref === attempt.key;
    const stored = refOf(attempt, this.statuses.operation);
    return their_ref && stored ? their_ref === stored : undefined;
  }

  private answersAbout(attempt: Attempt, message: Message): Facts[] {
    const item = this.reader.item(message);
    const isOurs = (facts: Facts) => this.isAbout(attempt, facts);
    if (Array.isArray(item)) {
      const all = item.map((one) => this.reader.facts(message, one));
      if (all.length === 0 || all.some((facts) => isOurs(facts) !== undefined)) return all.filter(isOurs);
      throw new Error("The provider's list does not say whose each payment is. Check read.our_ref");
    }
    const facts = this.reader.facts(message, item);
    // We queried by our own reference, so the answer is about our payment. Its id is not compared with the stored one,
    // which may have come from an unverified callback.
    if (!facts.our_ref && this.call.uses.includes('our_ref')) return [facts];
    // An answer that names no payment is accepted only if the query named one exactly. A query for a refund that names
    // only the collection could be answered with any of that collection's refunds.
    const queriedExactly = ['their_ref', 'saved'].some((name) => this.call.uses.includes(name));
    if (isOurs(facts) ?? queriedExactly) return [facts];
    throw new Error("The provider's answer is about another payment. Check read.our_ref and read.their_ref");
  }
}
