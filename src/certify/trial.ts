import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Attempt, Operation, Refusal, Reply, TransferRequest, Unfit } from '../adapter/contract.js';
import { readObservations, readSendAnswer } from '../codes/meanings.js';
import type { Failure } from '../domain/failure.js';
import { UNPAID_KINDS } from '../domain/news/report.js';
import type { NextAction, Observation, OperationName } from '../domain/observation.js';
import type { Next } from '../domain/request.js';
import { backoff, SECOND } from '../domain/time.js';
import { type Addressee, type Delivery, isTurnedAway, type Judgement, overlap } from './inbox.js';
import type { Session } from './session.js';

/** `believed` is false for a callback that the gateway would take only as a reason to query. */
export type Heard = { source: 'reply' | 'query' | 'callback'; believed: boolean; observation: Observation };

/** The request that could move money, as it was first sent. */
type Send = { step: string; attempt: Attempt; input: string | undefined };

export type Kind = Observation['kind'];

const MOST_STEPS = 8;
const LONGEST_PAUSE = 15 * SECOND;

/**
 * One trial payment, made through the adapter alone, so that it is in no app's books. No step is ever sent again
 * because its answer was lost.
 */
export class Trial implements Addressee {
  readonly id = `tr_${randomBytes(12).toString('hex')}`;
  readonly heard: Heard[] = [];
  /** The result of verifying each callback, except those that answer a query. */
  readonly proofs: Judgement[] = [];
  unreadable = 0;
  refusal: Failure | undefined;
  /** The error of the last call that threw. */
  trouble: string | undefined;
  send: Send | undefined;
  duplicate = false;
  /** While this is true, the user is not shown pages or instructions for paying. */
  quiet = false;
  private current: Attempt;
  private next: Next | undefined;
  private steps = 0;
  private readonly told = new Set<string>();

  private constructor(
    private readonly session: Session,
    readonly name: string,
    readonly operation: OperationName,
    readonly spec: Operation,
    planned: Omit<Attempt, 'callbackUrl'>,
    first: string,
  ) {
    this.current = { ...planned, callbackUrl: this.url() };
    this.next = { step: first };
    session.station.inbox.addressees.push(this);
  }

  static plan(
    session: Session,
    name: string,
    operation: Exclude<OperationName, 'incoming'>,
    request: TransferRequest,
    parent?: Attempt,
  ): Trial | Unfit {
    const spec = session.account.provider.operations[operation];
    if (!spec) return { field: 'type', unfit: `This account offers no ${operation}.` };
    const plan = spec.plan(request, { seed: randomBytes(16).toString('hex'), parent });
    if ('unfit' in plan) return plan;
    const { key, saved = {}, first } = plan;
    const refs = [{ kind: 'key', value: key }];
    return new Trial(
      session,
      name,
      operation,
      spec,
      { key, request, startedAt: new Date(), saved, refs, parent },
      first,
    );
  }

  attempt(): Attempt {
    return this.current;
  }

  /** The latest believed news of one of these kinds. */
  latest(kinds: Kind[]): Observation | undefined {
    return this.heard.findLast(({ believed, observation }) => believed && kinds.includes(observation.kind))
      ?.observation;
  }

  get isOver(): boolean {
    return this.refusal !== undefined || this.latest(['succeeded', ...UNPAID_KINDS]) !== undefined;
  }

  /** Runs the steps that are due. */
  async advance(): Promise<void> {
    while (this.next && this.steps++ < MOST_STEPS && !this.session.stopping.aborted) {
      const { step, afterMs = 0, needsInput } = this.next;
      this.next = undefined;
      await sleep(Math.min(afterMs, this.session.terms.waitMs));
      const input = needsInput === undefined ? undefined : await this.askForCode(needsInput);
      if (needsInput !== undefined && input === undefined) return;
      const send = { step, attempt: this.current, input };
      if (this.spec.steps[step]?.resend !== 'harmless') this.send ??= send;
      await this.run(send, this.name);
    }
  }

  /** Runs the remaining steps and polls the provider, until `isDone` or the time is up. */
  async follow(isDone = () => this.isOver, limitMs = this.session.terms.waitMs): Promise<boolean> {
    const { pollMs } = this.session.terms;
    await this.advance();
    let dueAt = Date.now() + pollMs;
    let queries = 0;
    return this.session.waitFor(isDone, limitMs, async () => {
      if (Date.now() < dueAt) return;
      await this.query();
      if (!this.isOver) await this.advance();
      dueAt = Date.now() + backoff(pollMs, Math.floor(++queries / 3), LONGEST_PAUSE);
    });
  }

  /** Sends again the request that could move money. Only `repeat.ts` may call this. */
  async repeat(send: Send): Promise<void> {
    if (this.session.realMoney) throw new Error('A repeat must never be sent with real money');
    this.quiet = true;
    this.duplicate = false;
    this.trouble = undefined;
    await this.run(send, `${this.name}.repeat`);
    this.next = undefined;
  }

  async query(): Promise<void> {
    if (!this.spec.query) return;
    const { operation, session } = this;
    const attempt = { ...this.current, callbackUrl: this.url(Date.now()) };
    const { operations } = session.open(this.name, { kind: 'query', operation, attempt });
    await this.absorb('query', async () => {
      const reply = await operations[operation]?.query?.(attempt);
      if (!reply) return undefined;
      const read = readObservations(session.account, reply.observations, 'query');
      return { ...reply, observations: session.understand(read) };
    });
  }

  isAbout({ about, parent, operation = this.operation, kind }: Observation): boolean {
    const isAboutChild = parent && !this.current.parent;
    if (kind === 'incoming' || operation !== this.operation || isAboutChild) return false;
    return overlap(about, this.current.refs);
  }

  deliver({ call, proof, observations }: Delivery): void {
    this.session.tape.record(this.name, { kind: 'callback', call }, () => undefined);
    const answersQuery = call.own?.answers === 'query';
    if (!answersQuery) this.proofs.push(proof);
    if (!observations) this.unreadable += 1;
    if (!observations || isTurnedAway(proof)) return;
    const urlIsProof = call.own !== undefined && this.spec.answersByCallback === true;
    const believed = proof === 'content' || urlIsProof;
    const source = answersQuery ? 'query' : 'callback';
    const read = readObservations(this.session.account, observations, believed ? source : 'unproven_callback');
    this.hear(source, believed, this.session.understand(read));
  }

  private url(askedAt?: number): string {
    return this.session.station.urls.forAttempt({ transferId: this.id, attempt: 0, askedAt });
  }

  private async askForCode(message: string): Promise<string | undefined> {
    const { terms, person, codes } = this.session;
    const code = terms.code ?? (await person.ask(`${message} Code:`))?.trim();
    if (code) codes.push(code);
    else this.trouble = "It needs the payer's code. Type it when asked, or add --code.";
    return code || undefined;
  }

  private async run({ step, attempt, input }: Send, during: string): Promise<void> {
    const { operation } = this;
    const { operations } = this.session.open(during, { kind: 'step', operation, step, attempt, input });
    const spec: Partial<Operation> | undefined = operations[operation];
    const binding = this.spec.steps[step]?.resend !== 'harmless';
    const send = { isOnly: during === this.name, binding, followedUp: false };
    await this.absorb('reply', async () => {
      const answer = await spec?.steps?.[step]?.run(attempt, input);
      return answer && this.session.understand(readSendAnswer(this.session.account, answer, send));
    });
  }

  private async absorb(source: 'reply' | 'query', call: () => Promise<Reply | Refusal | undefined>): Promise<void> {
    const { account } = this.session;
    const answer = await call().catch((error: unknown) => void (this.trouble = account.explain(error)));
    if (!answer) return;
    if ('refused' in answer) {
      this.refusal = account.cleanFailure(answer.refused);
      return;
    }
    this.current = { ...this.current, saved: { ...this.current.saved, ...answer.save } };
    this.next = answer.next ?? this.next;
    this.duplicate ||= answer.duplicate === true;
    this.hear(source, true, account.clean(answer.observations));
  }

  private hear(source: Heard['source'], believed: boolean, observations: Observation[]): void {
    for (const observation of observations) {
      if (observation.parent && !this.isAbout(observation)) continue;
      this.heard.push({ source, believed, observation });
      if (observation.kind === 'pending' && believed && observation.nextAction) this.tell(observation.nextAction);
      // An unverified callback may be the only source of a receipt, so ids are kept even if the news is not believed.
      // The gateway does the same once a query confirms the payment.
      const { refs, receipt } = this.current;
      this.current = {
        ...this.current,
        refs: [...refs, ...observation.about.filter((ref) => !overlap([ref], refs))],
        receipt: receipt ?? (observation.kind === 'succeeded' ? observation.receipt : undefined),
      };
    }
  }

  get hasPage(): boolean {
    return this.heard.some(({ observation }) => pageIn(observation) !== undefined);
  }

  private tell(action: NextAction): void {
    const verb = this.name === 'decline' ? 'decline' : 'pay';
    const line = action.type === 'redirect' ? `Open this page, and ${verb} there: ${action.url}` : action.message;
    if (!this.quiet && !this.told.has(line)) this.session.person.say(`TO DO      ${line}`);
    this.told.add(line);
  }
}

export const pageIn = (observation: Observation): string | undefined =>
  observation.kind === 'pending' && observation.nextAction?.type === 'redirect'
    ? observation.nextAction.url
    : undefined;
