/** Starts transfers with a chosen misbehaviour, for the console and for `momogate trigger`. */
import { randomInt, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Playground } from '../console/playground.js';
import { describe, money } from '../domain/money.js';
import { Problem } from '../domain/problem.js';
import { isOpen } from '../domain/transfer/status.js';
import { mainAttempt } from '../domain/transfer/transfer.js';
import { present } from '../domain/transfer/view.js';
import type { Gateway } from '../runtime/gateway.js';
import { toMajor } from '../simulator/amounts.js';
import { type Behaviour, SCENARIOS } from '../simulator/behaviour.js';
import { moved } from '../simulator/float.js';
import type { Flow, Payment } from '../simulator/protocol.js';
import { readTransfer } from '../store/read.js';
import { giveInput } from '../transfers/actions.js';
import { startRequest } from '../transfers/requests.js';
import { startTransfer } from '../transfers/start.js';
import { timelineOf } from '../transfers/timeline.js';
import { choose, type SimulatedAccount, type SimulatedAccounts } from './accounts.js';
import { SANDBOX_APP } from './plan.js';

const USUAL_ACCOUNT = 'mtn-cm';
const PAYER_POLLS = 60;
const PAYER_PACE_MS = 500;

/** A simulator plays only what its provider can really do. */
function isPossible(flow: Flow, { outcome }: Behaviour): boolean {
  const can = (...abilities: NonNullable<Flow['can']>) => abilities.some((ability) => flow.can?.includes(ability));
  if (outcome === 'reverse') return can('reverse', 'dispute');
  if (outcome === 'late_success') return can('late_success');
  return !(outcome === 'wrong_amount' && flow.amountNotReported);
}

/** Leaves out a scenario that can be started, but would not go as its summary says. */
function goesAsNamed(flow: Flow, behaviour: Behaviour, { simulator }: SimulatedAccount): boolean {
  const { outcome, reply, copies, delayCallbacksMs, forge } = behaviour;
  const needsCallbacks = copies || delayCallbacksMs || forge || reply === 'late';
  if (flow.silent && needsCallbacks) return false;
  const isPage = /page|checkout/.test(flow.name);
  // Nobody can pay on a page before a reply has brought its address.
  if (isPage && reply) return false;
  // Where the payer may try again, a decline does not make the transfer fail.
  if (isPage && simulator.protocol.pageAllowsRetry && outcome === 'late_success') return false;
  return isPossible(flow, behaviour);
}

export class SandboxPlayground implements Playground {
  readonly scenarios = Object.entries(SCENARIOS).map(([name, { summary }]) => ({ name, summary }));
  /**
   * The behaviour of each played transfer, by amount. Each has a random amount, by which the simulator recognises it.
   */
  private readonly behaviours = new Map<bigint, Behaviour>();

  constructor(
    readonly accounts: SimulatedAccounts,
    private readonly gateway: () => Gateway,
  ) {}

  get flows(): Playground['flows'] {
    return this.accounts.all.flatMap((account) =>
      this.flowsOf(account).map((flow) => ({
        account: account.id,
        flow: flow.name,
        plays: Object.entries(SCENARIOS).flatMap(([name, { behaviour }]) =>
          goesAsNamed(flow, behaviour, account) ? name : [],
        ),
      })),
    );
  }

  /** Starts a transfer. The default flow is the account's payout, or its first flow if it has no payout. */
  async play(accountId: string | undefined, flowName: string | undefined, scenario: string | undefined) {
    const gateway = this.gateway();
    const { all } = this.accounts;
    const account = this.accounts.named(accountId ?? (all.find(({ id }) => id === USUAL_ACCOUNT) ?? all[0])?.id ?? '');
    const flows = this.flowsOf(account);
    const usual = flows.find(({ request }) => request.type === 'payout') ?? flows[0];
    const flow = choose(
      'flow',
      flowName ?? usual?.name ?? '',
      flows.map((one) => [one.name, one]),
    );
    const behaviour = scenario ? choose('scenario', scenario, Object.entries(SCENARIOS)).behaviour : {};
    if (!isPossible(flow, behaviour)) {
      const refusal = `This cannot happen to "${flow.name}" at this provider. Choose another provider or flow.`;
      throw new Problem('invalid_request', refusal);
    }

    const amount = BigInt(randomInt(100, 10_000) * 10 + 1) * 1000n;
    this.behaviours.set(amount, behaviour);
    account.simulator.script = (payment) => this.behaviours.get(payment.amount);
    const reference = `${scenario ?? 'play'}-${randomUUID().slice(0, 8)}`;
    const request = startRequest.parse({ ...flow.request, provider: account.id, amount: toMajor(amount), reference });
    const app = gateway.setup.apps.get(SANDBOX_APP);
    if (!app) throw new Error("The sandbox's configuration has lost its app");
    const { transfer } = await startTransfer(gateway, request, { app, idempotencyKey: reference, later: true });
    void this.actAsPayer(account, flow, transfer.id)
      .catch((error) => gateway.report('Playing the payer', error))
      .finally(() => setTimeout(() => this.behaviours.delete(amount), PAYER_POLLS * PAYER_PACE_MS).unref());
    return transfer.id;
  }

  async providerRecord(transferId: string): Promise<string | undefined> {
    const payment = await this.paymentOf(transferId);
    if (!payment) return undefined;
    const { state, declines, currency } = payment;
    const story = `${declines > 0 ? 'declined on its page, then ' : ''}${state}`;
    return `${story}, and ${describe(money(toMajor(moved(payment)), currency))} moved`;
  }

  async forgeries(transferId: string): Promise<number[]> {
    const payment = await this.paymentOf(transferId);
    return this.accounts.all
      .flatMap(({ simulator }) => simulator.courier.deliveries)
      .filter(({ parcel }) => payment && parcel.forged && parcel.payment?.id === payment.id)
      .map(({ status }) => status);
  }

  /**
   * `done` is true once the simulator has no more callbacks to send, and the gateway agrees with it or has opened a
   * case.
   */
  async standing(transferId: string) {
    const { database } = this.gateway();
    const transfer = await readTransfer(database, transferId);
    if (!transfer) return undefined;
    const payment = await this.paymentOf(transferId);
    const busy = this.accounts.all.some(({ id, simulator }) => id === transfer.account && simulator.courier.isBusy);
    const gatewaySaysPaid = transfer.settled > 0n;
    const providerSaysPaid = payment !== undefined && moved(payment) > 0n;
    const agreed = !isOpen(transfer.status) && gatewaySaysPaid === providerSaysPaid;
    return {
      done: !busy && (agreed || transfer.openCases.length > 0),
      transfer: present(transfer),
      timeline: (await timelineOf(database, transferId)).map(({ at, summary }) => ({ at, summary })),
      provider_record: (await this.providerRecord(transferId)) ?? null,
    };
  }

  /** The user's own account may be set up for collections alone, or for payouts alone. */
  private flowsOf({ id, simulator }: SimulatedAccount): Flow[] {
    const operations = this.gateway().setup.accounts.get(id)?.provider.operations;
    return simulator.protocol.flows.filter(({ request }) => operations?.[request.type]);
  }

  private async paymentOf(transferId: string): Promise<Payment | undefined> {
    const transfer = await readTransfer(this.gateway().database, transferId);
    const simulator = this.accounts.all.find(({ id }) => id === transfer?.account)?.simulator;
    if (!transfer || !simulator) return undefined;
    const { key, refs, saved } = mainAttempt(transfer);
    const names = [key, ...refs.map(({ value }) => value), ...Object.values(saved)];
    return names.map((name) => simulator.byKey(name) ?? simulator.byId(name)).find(Boolean);
  }

  /** Acts as the payer: enters the one-time code or pays on the page, once the transfer asks for it. */
  private async actAsPayer({ simulator }: SimulatedAccount, flow: Flow, id: string): Promise<void> {
    if (flow.request.type !== 'collection') return;
    for (let polls = 0; polls < PAYER_POLLS; polls++) {
      await sleep(PAYER_PACE_MS, undefined, { ref: false });
      const transfer = await readTransfer(this.gateway().database, id);
      if (!transfer || !isOpen(transfer.status)) return;
      if (transfer.nextAction?.type === 'input' && flow.code) await giveInput(this.gateway(), transfer, flow.code);
      const page = transfer.nextAction?.type === 'redirect' ? await this.paymentOf(id) : undefined;
      if (page) return simulator.resolve(page);
    }
  }
}
