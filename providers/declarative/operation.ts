/** One `collection`, `payout` or `refund` section of a definition. */
import {
  type Attempt,
  alreadyHad,
  DAY,
  failure,
  type Observation,
  type Operation,
  type Plan,
  type PlanContext,
  type Refusal,
  type Reply,
  refOf,
  sameMoney,
  type TransferRequest,
  type TransferType,
  UNKNOWN,
  type Unfit,
  uuidFrom,
} from '../../src/adapter/index.js';
import { Amounts } from './amounts.js';
import { type Condition, compileCondition } from './conditions.js';
import { Listing } from './listing.js';
import type { Place } from './mistakes.js';
import { Query } from './queries.js';
import { Reach } from './reach.js';
import type { Shared } from './requests.js';
import { checkResend, resendOf } from './resend.js';
import { checkOperation } from './safety-checks.js';
import { type Definition, type OperationSpec, ROLES } from './schema.js';
import { Statuses } from './statuses.js';
import { Step } from './steps.js';
import {
  accountScope,
  accountVariables,
  attemptScope,
  requestScope,
  requestVariables,
  type Session,
  type Terms,
} from './variables.js';

/** How long a success is watched if `statuses` shows that it can be undone and `watch_after_success` is not set. */
const DEFAULT_WATCH_MS = 30 * DAY;

const savedBy = (steps: { save: object }[]) => steps.flatMap((step) => Object.keys(step.save));

/** The first step has no number in its name, because stored transfers already refer to it as `prepare`. */
const prepareName = (index: number) => (index === 0 ? 'prepare' : `prepare_${index + 1}`);

export class DefinedOperation {
  readonly statuses: Statuses;
  readonly reach: Reach;
  readonly prepare: Step[];
  readonly create: Step;
  readonly status: Query | undefined;
  readonly search: Query | undefined;
  readonly list: Listing | undefined;
  /** The variables that its `prepare` and `create` send. */
  readonly sends: string[];
  /** The names of the values that this operation saves and, for a refund, of those that its collection saves. */
  readonly saves: { own: string[]; payment: string[] | undefined };
  /**
   * The query that needs nothing from the reply to `create`. When that reply is lost, only this query can show that the
   * request never arrived.
   */
  readonly byOurRef: Query | undefined;
  private readonly terms: Terms;
  private readonly rules: (Unfit & { must: Condition | undefined })[];

  constructor(
    readonly name: TransferType,
    readonly spec: OperationSpec,
    place: Place,
    definition: Definition,
    shared: Shared,
  ) {
    const amounts = new Amounts(spec.amounts ?? definition.amounts, spec.currencies ?? definition.currencies);
    const providerFields = Object.keys(spec.provider_fields);
    this.statuses = new Statuses(name, spec, amounts);
    this.reach = new Reach(spec, place);
    this.terms = { amounts, providerFields, codesOf: (payee) => this.reach.codesOf(payee) };
    const context = { ...shared, statuses: this.statuses, terms: this.terms };
    const { collection } = definition;
    const payment =
      name === 'refund' ? savedBy(collection ? [...collection.prepare, collection.create] : []) : undefined;
    this.saves = { own: savedBy([...spec.prepare, spec.create]), payment };
    const request = requestScope(providerFields, payment);
    const after = (steps: { save: object }[]) => ({ ...request, ...attemptScope(savedBy(steps)) });
    const query = (key: 'status' | 'search') =>
      spec[key] && new Query(spec[key], place.at(key), after([...spec.prepare, spec.create]), context);

    this.prepare = spec.prepare.map((step, index, all) => {
      const at = all.length > 1 ? place.at('prepare', index) : place.at('prepare');
      return new Step(step, at, after(all.slice(0, index)), context);
    });
    this.create = new Step(spec.create, place.at('create'), after(spec.prepare), context);
    this.status = query('status');
    this.search = query('search');
    this.list = spec.list && new Listing(spec.list, place.at('list'), context);
    this.sends = [...this.prepare, this.create].flatMap(({ call }) => call.uses);
    this.byOurRef = [this.status, this.search].find(
      (one) => one?.call.uses.includes('our_ref') && !one.needsTheirRef && this.savesNeededBy(one).length === 0,
    );
    this.rules = spec.rules.map(({ field, must, message }, index) => ({
      field,
      unfit: message,
      must: compileCondition(must, place.at('rules', index, 'must'), { ...accountScope(shared.declared), ...request }),
    }));
    checkOperation(this, place);
    checkResend(spec.create, place.at('create', 'resend'), this.create);
    this.checkQueries(place);
  }

  open(session: Session): Operation {
    const { spec } = this;
    const guardShown = session.guarded.includes(this.name);
    const resend = resendOf(
      this.name,
      spec.create,
      { canDeny: this.byOurRef !== undefined, guardShown },
      session.kit.mode,
    );
    const changeable = this.statuses.lists('refunded', 'reversed', 'needs_person');
    const preparing = this.prepare.map((step, index) => {
      const next = index + 1 < this.prepare.length ? prepareName(index + 1) : 'create';
      const run = (attempt: Attempt) => step.prepare(session, attempt, next);
      return [prepareName(index), { resend: 'harmless', run }];
    });
    return {
      ...this.reach.offer(this.sends),
      currencies: this.statuses.amounts.currencies,
      plan: (request, context) => this.plan(session, request, context),
      steps: {
        ...Object.fromEntries(preparing),
        create: { resend, run: (attempt: Attempt) => this.send(session, attempt) },
      },
      query: (this.status ?? this.search) && ((attempt) => this.query(session, attempt)),
      answersByCallback: spec.callback?.trust_url && this.sends.includes('callback_url'),
      oneAtATime: spec.one_at_a_time,
      watchAfterSuccessMs: spec.watch_after_success ?? (changeable ? DEFAULT_WATCH_MS : undefined),
    };
  }

  private checkQueries(place: Place): void {
    if (this.search?.needsTheirRef) place.at('search').report('search runs while their_ref is unknown. Use our_ref.');
    const learnsTheirRef = this.create.reader.has('their_ref') || this.spec.callback?.read.their_ref;
    if (this.status?.needsTheirRef && !this.search && !learnsTheirRef) {
      place
        .at('create', 'read')
        .report('The status call uses their_ref. Add their_ref here: the path of their id in the reply.');
    }
  }

  private plan(session: Session, request: TransferRequest, { seed, parent }: PlanContext): Plan | Unfit {
    const { amounts } = this.statuses;
    const unfit = amounts.unfit(request.amount) ?? this.reach.unfit(request, this.sends);
    if (unfit) return unfit;
    if (this.spec.whole_only && parent && !sameMoney(request.amount, parent.request.amount)) {
      return { field: 'amount', unfit: 'This provider refunds only the whole payment. Leave the amount out.' };
    }
    const variables = {
      ...accountVariables(session),
      ...requestVariables({ request, parent }, this.terms),
      body: null,
    };
    const broken = this.rules.find(({ must }) => !must?.holds(variables));
    if (broken) return { field: broken.field, unfit: broken.unfit };
    const forwards = ROLES.filter((role) => request[role] && this.sends.includes(role));
    const first = this.prepare.length > 0 ? prepareName(0) : 'create';
    return { key: ourRef(seed, this.spec.our_ref), first, forwards: forwards.length > 0 ? forwards : undefined };
  }

  /**
   * Sends `create`, and confirms a refusal with a query. The refusal may really mean "duplicate": providers word that
   * in too many ways for a definition to list, and after a database restore even our first send can be a duplicate. If
   * the query finds the payment paid or open, the refusal is dropped. If it finds the payment failed, the refusal is
   * kept, because it gives the better reason.
   */
  private async send(session: Session, attempt: Attempt): Promise<Reply | Refusal> {
    const result = await this.create.create(session, attempt);
    if (!('refused' in result) || result.passing || result.refused.code === 'configuration_error') return result;
    const query = this.queryFor(attempt);
    const isKnown = await query?.knows(session, attempt).catch(() => false);
    return isKnown ? alreadyHad() : result;
  }

  private queryFor(attempt: Attempt): Query | undefined {
    const { status, search } = this;
    if (!status) return search;
    const lacksTheirRef = status.needsTheirRef && !refOf(attempt, this.name);
    const lacksSaved = this.savesNeededBy(status).some((name) => attempt.saved[name] === undefined);
    return lacksTheirRef || lacksSaved ? search : status;
  }

  private savesNeededBy({ call }: Query): string[] {
    return Object.keys(this.spec.create.save).filter((name) => call.uses.includes(`saved.${name}`));
  }

  /**
   * A "not found" can lead to a resend, so for a payout or refund it must come from a query by our own reference. The
   * provider's id is not enough, because it may have come from an unverified callback.
   */
  private async fetchStatus(session: Session, attempt: Attempt): Promise<Observation[] | undefined> {
    const query = this.queryFor(attempt);
    const observations = await query?.run(session, attempt);
    const isDenied = this.name !== 'collection' && observations?.[0]?.kind === 'not_found';
    if (!isDenied || !this.byOurRef || query === this.byOurRef) return observations;
    return this.byOurRef.run(session, attempt);
  }

  private async query(session: Session, attempt: Attempt): Promise<Reply> {
    const observations = await this.fetchStatus(session, attempt);
    if (!observations) return { observations: [UNKNOWN] };
    const giveUpAt = attempt.request.expiresAt.getTime() + (this.spec.give_up_after ?? Number.POSITIVE_INFINITY);
    const unpaid = observations.every(({ kind }) => kind === 'pending' || kind === 'not_found');
    return { observations: unpaid && session.kit.now().getTime() > giveUpAt ? [abandoned()] : observations };
  }
}

const abandoned = (): Observation => ({
  about: [],
  kind: 'expired',
  failure: failure('customer_timeout', { certainty: 'unconfirmed' }),
});

function ourRef(seed: string, { format, length, prefix }: OperationSpec['our_ref']): string {
  if (format === 'uuid') return prefix + uuidFrom(seed);
  // Digits start with 1 to 9, so that a provider that reads them as a number gives the same ones back.
  const lowest = 10n ** BigInt(length - 1);
  return prefix + (format === 'hex' ? seed.slice(0, length) : lowest + (BigInt(`0x${seed}`) % (9n * lowest)));
}
