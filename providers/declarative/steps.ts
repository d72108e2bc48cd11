/** The calls that start a transfer, and what their replies mean. */
import {
  type Attempt,
  alreadyHad,
  type HttpReply,
  noVerdict,
  type Observation,
  type Refusal,
  type Reply,
  type Saved,
  withUnlisted,
} from '../../src/adapter/index.js';
import { type Call, compileCall, isReadableAnswer } from './calls.js';
import { type Condition, compileCondition } from './conditions.js';
import type { Scope, Variables } from './expressions.js';
import { orProblem, type Place } from './mistakes.js';
import { type Facts, Reader } from './reading.js';
import type { Shared } from './requests.js';
import { checkConditions } from './safety-checks.js';
import type { StepSpec } from './schema.js';
import { compileSelector, type Selector } from './selectors.js';
import { nextAction, type Statuses } from './statuses.js';
import {
  attemptVariables,
  type Message,
  replyMessage,
  replyScope,
  requestVariables,
  type Session,
  type Terms,
} from './variables.js';

export type OperationContext = Shared & { statuses: Statuses; terms: Terms };

export const variablesFor = (attempt: Attempt, terms: Terms): Variables => ({
  ...requestVariables(attempt, terms),
  ...attemptVariables(attempt),
});

/**
 * The error for a reply that proves nothing, which leaves the transfer open. It quotes the provider's code and message
 * if the definition reads them.
 */
export function unanswered(reply: HttpReply, facts: Facts, statuses: Statuses): Error {
  const said = [facts.code, facts.message].filter(Boolean).join(' ');
  return withUnlisted(noVerdict({ ...reply, json: { said } }, 'said'), reply, statuses.unlistedCode(facts));
}

export class Step {
  readonly call: Call;
  readonly reader: Reader;
  private readonly statuses: Statuses;
  private readonly terms: Terms;
  private readonly recover: Call | undefined;
  private readonly conditions: Record<'duplicate' | 'retry_later' | 'refused', Condition | undefined>;
  private readonly saves: [string, Selector][];

  constructor(spec: StepSpec, place: Place, scope: Scope, context: OperationContext) {
    const replies = replyScope(context.declared);
    const condition = (key: keyof Step['conditions']) => compileCondition(spec[key], place.at(key), replies);
    this.statuses = context.statuses;
    this.terms = context.terms;
    this.recover = spec.recover && compileCall(spec.recover, place.at('recover'), scope, context);
    this.call = compileCall(spec, place, scope, context);
    this.reader = new Reader(spec, place, replies);
    this.conditions = {
      duplicate: condition('duplicate'),
      retry_later: condition('retry_later'),
      refused: condition('refused'),
    };
    checkConditions(spec, place, this.conditions);
    this.saves = Object.entries(spec.save).map(([name, choices]) => [
      name,
      compileSelector(choices, place.at('save', name), { scope: replies, at: spec.at }),
    ]);
  }

  /** A `prepare` step can be resent, so "duplicate" means that an earlier send did the work and its reply was lost. */
  async prepare(session: Session, attempt: Attempt, next: string): Promise<Reply | Refusal> {
    const { message, verdict } = await this.exchange(session, attempt);
    if (typeof verdict !== 'string') return verdict;
    const save = this.saved(
      verdict === 'duplicate' && this.recover ? await this.fetch(this.recover, session, attempt) : message,
    );
    const missing = this.saves.find(([name]) => save[name] === undefined);
    if (missing) throw new Error(`The provider's reply has nothing at ${missing[1].written}`);
    return { observations: [], save, next: { step: next } };
  }

  private async fetch(call: Call, session: Session, attempt: Attempt): Promise<Message> {
    const reply = await call.send(session, variablesFor(attempt, this.terms), { readOnly: true });
    if (!call.accepts(reply, session)) throw noVerdict(reply);
    return replyMessage(reply, session);
  }

  async create(session: Session, attempt: Attempt): Promise<Reply | Refusal> {
    const { message, verdict } = await this.exchange(session, attempt);
    if (typeof verdict !== 'string') return verdict;
    if (verdict === 'duplicate') return alreadyHad();
    const facts = this.reader.facts(message);
    const observations = this.observeAccepted(facts);
    // A failure that has no provider id may describe only this send, while an earlier send was paid. It is returned as
    // a refusal, which the core believes only if there was no earlier send.
    const [first] = observations;
    if (first && 'failure' in first && !facts.their_ref) return { refused: first.failure, unlisted: first.unlisted };
    return { observations, save: this.saved(message) };
  }

  private observeAccepted(facts: Facts): Observation[] {
    const subject = this.statuses.subject(facts);
    const { value: listed, problem } = orProblem(() => this.statuses.observe(facts));
    if (problem) return [{ ...subject, kind: 'ask' }];
    if (listed && !listed.some(({ kind }) => kind === 'pending')) return listed;

    const action = nextAction(facts);
    if (!action && this.reader.has('page')) throw new Error("The provider's reply has no URL at read.page");
    if (listed) return listed;
    if (action || !this.reader.has('status')) return [{ ...subject, kind: 'pending', nextAction: action }];
    // The status is not in the table, so only the provider's id can show that the provider has the payment.
    return [{ ...subject, kind: facts.their_ref ? 'ask' : 'unknown' }];
  }

  private async exchange(session: Session, attempt: Attempt) {
    const reply = await this.call.send(session, variablesFor(attempt, this.terms), { readOnly: false });
    const message = replyMessage(reply, session);
    const verdict = this.refusal(reply, message) ?? (this.call.accepts(reply, session) ? 'accepted' : undefined);
    if (!verdict) throw unanswered(reply, this.reader.facts(message), this.statuses);
    return { message, verdict } as const;
  }

  private refusal(reply: HttpReply, message: Message): Refusal | 'duplicate' | undefined {
    const { duplicate, retry_later, refused } = this.conditions;
    const facts = this.reader.facts(message);
    const failure = this.statuses.failure.bind(this.statuses, facts);
    const answered = isReadableAnswer(reply);
    if (answered && duplicate) {
      const repeated = duplicate.holds(message);
      // If the condition cannot be evaluated, the reply might still mean "duplicate", so it is never taken as a
      // refusal.
      if (repeated !== false) return repeated && 'duplicate';
    }
    if ((answered || reply.status === 429) && retry_later?.holds(message)) {
      return { refused: failure('provider_unavailable'), passing: true };
    }
    if (!answered || !refused?.holds(message)) return undefined;
    if ([401, 403].includes(reply.status)) return { refused: failure('configuration_error') };
    return { refused: failure('invalid_request'), unlisted: this.statuses.unlistedCode(facts) };
  }

  private saved(message: Message): Saved {
    const found = this.saves.map(([name, selector]) => [name, selector.find(message, this.reader.item(message)).value]);
    return Object.fromEntries(found.filter(([, value]) => value !== undefined));
  }
}
