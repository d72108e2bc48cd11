/** The trial payments of a run, in the order in which they are made. */
import type { Attempt, Field, TransferRequest, Unfit } from '../adapter/contract.js';
import { takes } from '../adapter/reach.js';
import type { FailureCode } from '../domain/failure.js';
import { describe } from '../domain/money.js';
import { carrierOf } from '../domain/networks.js';
import type { Observation } from '../domain/observation.js';
import { MINUTE } from '../domain/time.js';
import { amountSeen, balanceMoved, statedAmount, watchBalance } from './amounts.js';
import { checkCallback, checkProof, checkQuery, failureOf, inWords, outcomeOf } from './news.js';
import { checkRepeat } from './repeat.js';
import type { Session } from './session.js';
import { failed, notTried, type Party, type PaymentName, passed, type Verdict } from './terms.js';
import { Trial } from './trial.js';

const FLAGS: Partial<Record<string, string>> = { payment_token: '--payment-token', type: '' };

/**
 * These failures are caused by our request or by the provider, so they do not show how a payer's decline is reported.
 */
const NO_DECLINE: FailureCode[] = ['configuration_error', 'invalid_request', 'provider_unavailable', 'provider_error'];

const lastDeclineOf = (news: Observation | undefined) => (news?.kind === 'pending' ? news.lastDecline : undefined);

export class Payments {
  readonly trials: Trial[] = [];
  /** The paid collection, saved before the repeat check, which could add the ids of a second payment to it. */
  private collected: Attempt | undefined;
  private usesPage = false;

  constructor(private readonly session: Session) {}

  /** The reason why this payment cannot be tried, if one is known before anything is sent. */
  obstacle(name: PaymentName): string | undefined {
    const { account, terms } = this.session;
    const { operations } = account.provider;
    const { incoming_app } = account.config;
    if (!this.session.wants(name)) return 'Left out.';
    if (name === 'refund' && this.obstacle('collection')) return 'There is no collection to refund.';
    const mayCreditApp = name !== 'payout' && incoming_app && operations.incoming;
    if (mayCreditApp && !terms.despiteIncoming) {
      return `The provider could report a trial collection as a payment that nobody started, and app ${incoming_app} would be credited. Run this before you set incoming_app, or add --despite-incoming.`;
    }
    const planned = name === 'refund' ? undefined : this.planFirst(name);
    return planned && 'unfit' in planned ? explain(planned) : undefined;
  }

  offers(name: PaymentName): boolean {
    const { operations } = this.session.account.provider;
    return operations[name === 'decline' ? 'collection' : name] !== undefined;
  }

  async make(name: PaymentName): Promise<void> {
    const trial = name === 'refund' ? this.planRefund() : this.planFirst(name);
    if ('unfit' in trial) return this.session.note(name, notTried(explain(trial)));
    if (name === 'decline') return this.session.note(name, await this.decline(trial));
    if (name === 'capture' || name === 'cancel') return this.session.note(name, await this.holdThen(name, trial));
    return this.pay(trial);
  }

  private takes(type: 'collection' | 'payout', field: Field): boolean {
    const operation = this.session.account.provider.operations[type];
    return operation !== undefined && takes(operation, field);
  }

  private planFirst(name: Exclude<PaymentName, 'refund'>): Trial | Unfit {
    const { session } = this;
    const { amount, declining, waitMs } = session.terms;
    const type = name === 'payout' ? 'payout' : 'collection';
    const { needs = [], currencies, networks } = session.account.provider.operations[type] ?? {};
    const party: Party = { ...session.terms.party, ...(name === 'decline' && declining) };
    const holds = (name === 'capture' || name === 'cancel') && this.takes(type, 'capture');
    const request: TransferRequest = {
      ...party,
      network: party.network ?? (networks && party.phone && carrierOf(party.phone)),
      payment_token: this.takes(type, 'payment_token') ? party.payment_token : undefined,
      capture: holds ? 'manual' : undefined,
      type,
      amount,
      description: 'Go live check',
      return_url: `${session.station.urls.publicUrl}/return`,
      expiresAt: new Date(Date.now() + Math.max(2 * waitMs, 30 * MINUTE)),
    };
    const missing = needs.find((field) => request[field] === undefined);
    if (missing) return { field: missing, unfit: `A ${type} needs it.` };
    if (currencies && !currencies.includes(amount.currency))
      return { field: 'currency', unfit: `A ${type} must be in ${currencies.join(', ')}.` };
    const trial = Trial.plan(session, name, type, request);
    if (name !== 'cancel' || holds || 'unfit' in trial) return trial;
    // Plan the cancel first, so that we never start a payment that we cannot cancel.
    const cancel = Trial.plan(session, name, 'cancel', request, trial.attempt());
    return 'unfit' in cancel ? cancel : trial;
  }

  private planRefund(): Trial | Unfit {
    const parent = this.collected;
    if (!parent) return { field: 'type', unfit: 'No collection was paid.' };
    const request = { ...parent.request, type: 'refund', payment_token: undefined } as const;
    const trial = Trial.plan(this.session, 'refund', 'refund', request, parent);
    return 'unfit' in trial ? { ...trial, field: 'type' } : trial;
  }

  /** The key is shown before anything is sent, so that the payment can be found even if the run is killed. */
  private async start(trial: Trial, onPhone?: string): Promise<void> {
    const { key, request } = trial.attempt();
    const { person } = this.session;
    this.trials.push(trial);
    person.say(`sending    ${trial.name}: ${describe(request.amount)}, under the key ${key}`);
    await trial.advance();
    if (onPhone && request.phone && !trial.isOver && !trial.hasPage)
      person.say(`TO DO      If ${request.phone.e164} shows a prompt, ${onPhone}.`);
  }

  private async pay(trial: Trial): Promise<void> {
    const { session } = this;
    const { name } = trial;
    const { amount } = trial.attempt().request;
    const moved = await watchBalance(session, trial);
    await this.start(trial, name === 'collection' ? `approve it only if it is for ${describe(amount)}` : undefined);
    await trial.follow();
    session.note(name, outcomeOf(session, trial, 'succeeded'));
    this.usesPage ||= trial.hasPage;
    if (!trial.latest(['succeeded'])) return;

    session.note(`${name}.callback`, await checkCallback(session, trial));
    if (trial.proofs.length > 0) session.note(`${name}.proof`, checkProof(trial));
    session.note(`${name}.query`, await checkQuery(session, trial));
    session.note(`${name}.amount`, statedAmount(trial));
    const balance = balanceMoved(trial, await moved());
    session.note(`${name}.balance`, balance);
    if (name !== 'refund') session.note(`${name}.seen`, await amountSeen(session, amount));
    if (name === 'collection') this.collected = trial.attempt();
    session.note(`${name}.repeat`, await checkRepeat(session, trial, balance.result === 'passed'));
  }

  private async decline(trial: Trial): Promise<Verdict> {
    const { terms, realMoney } = this.session;
    if (!terms.declining && !realMoney && !this.usesPage)
      return notTried('Add --decline-phone or --decline-token, with one that the test environment declines.');
    const onPage = () => lastDeclineOf(trial.latest(['pending']));
    await this.start(trial, 'decline it');
    await trial.follow(() => trial.isOver || onPage() !== undefined);
    if (trial.latest(['succeeded'])) return failed('It should have been declined, and reads as paid.');
    const failure = failureOf(trial) ?? onPage();
    if (!failure) return outcomeOf(this.session, trial, 'failed');
    if (NO_DECLINE.includes(failure.code)) return failed(`It failed, but not as a decline: ${inWords(failure)}`);
    return passed(`It reads as ${inWords(failure)}`);
  }

  private async holdThen(name: 'capture' | 'cancel', payment: Trial): Promise<Verdict> {
    const { session } = this;
    const { request } = payment.attempt();
    payment.quiet = !request.capture;
    await this.start(payment);
    if (request.capture) await payment.follow(() => payment.isOver || payment.latest(['authorised']) !== undefined);
    if (payment.latest(['succeeded'])) return failed(`The money was taken before any ${name} was sent.`);
    const held = outcomeOf(session, payment, request.capture ? 'authorised' : 'pending');
    if (held.result !== 'passed') return held;

    const action = Trial.plan(session, name, name, request, payment.attempt());
    if ('unfit' in action) return failed(action.unfit);
    await action.advance();
    await payment.follow(() => payment.isOver || action.refusal !== undefined);
    if (action.refusal) return outcomeOf(session, action, 'succeeded');
    if (name === 'capture') {
      const amount = statedAmount(payment);
      return amount.result === 'failed' ? amount : outcomeOf(session, payment, 'succeeded');
    }
    if (payment.latest(['succeeded'])) return failed('It was paid, although it was cancelled.');
    return failureOf(payment) ? passed('It ended unpaid.') : outcomeOf(session, payment, 'cancelled');
  }
}

function explain({ field, unfit }: Unfit): string {
  const flag = FLAGS[field] ?? `--${field}`;
  return flag ? `${flag}: ${unfit}` : unfit;
}
