import type { SimulatedState } from '../console/playground.js';
import { isCurrency } from '../domain/money.js';
import { invalidField, Problem } from '../domain/problem.js';
import { fromMajor, grouped, toMajor } from '../simulator/amounts.js';
import { CONDITIONS, Simulator } from '../simulator/simulator.js';
import type { PlannedAccount } from './plan.js';
import type { Identity, Records } from './state.js';

export type SimulatedAccount = PlannedAccount & { simulator: Simulator };

export function choose<Choice>(what: string, wanted: string, choices: [name: string, choice: Choice][]): Choice {
  const [, chosen] = choices.find(([name]) => name === wanted) ?? [];
  if (chosen === undefined)
    throw new Problem(
      'invalid_request',
      `There is no ${what} "${wanted}". Choose from: ${choices.map(([name]) => name).join(', ')}.`,
    );
  return chosen;
}

function currencyOf(text: string | undefined): string {
  const code = text?.trim().toUpperCase() ?? '';
  if (!isCurrency(code)) throw invalidField('currency', 'must be an ISO 4217 code, such as KES.');
  return code;
}

function stateOf({ id, adapter, standsIn, simulator }: SimulatedAccount): SimulatedState {
  const { protocol, payments, float, lowCurrencies, floatLow } = simulator;
  const used = [...protocol.flows.map(({ request }) => request), ...payments].map(({ currency }) => currency);
  const currencies = new Set([...used, ...float.deposits.keys()].map((code) => code.toUpperCase()));
  const low = floatLow ? 'low float' : `low float in ${[...lowCurrencies].join(' and ')}`;
  return {
    account: id,
    simulator: standsIn ? 'generic stand-in' : adapter,
    conditions: simulator.conditions.map((condition) => (condition === 'low_float' ? low : condition)),
    balances: [...currencies].map((currency) => `${currency} ${grouped(toMajor(simulator.balanceOf(currency)))}`),
  };
}

/**
 * If this text changes, the account needs a new simulator. The flows are included since they name country and currency.
 */
const marketOf = ({ adapter, protocol }: PlannedAccount) =>
  JSON.stringify([adapter, protocol.settings, protocol.flows]);

/** The sandbox's accounts, each with its running simulator. */
export class SimulatedAccounts {
  all: SimulatedAccount[] = [];

  constructor(
    private readonly identity: Identity,
    private readonly records: Records,
  ) {}

  /** Starts a simulator for each account that has none yet. */
  async add(planned: PlannedAccount[]): Promise<void> {
    for (const account of planned) {
      const running = this.all.find(({ id }) => id === account.id);
      if (!running) this.all.push({ ...account, simulator: await this.start(account) });
      else if (marketOf(running) !== marketOf(account))
        throw new Problem('invalid_request', `Account ${account.id} now needs another simulator. Restart the sandbox.`);
    }
  }

  /** Stops the simulators of accounts that are not in force: those that were removed, or whose reload was refused. */
  async keepOnly(inForce: ReadonlyMap<string, unknown>): Promise<void> {
    const gone = this.all.filter(({ id }) => !inForce.has(id));
    this.all = this.all.filter(({ id }) => inForce.has(id));
    await Promise.all(gone.map(({ simulator }) => simulator.stop()));
  }

  named(id: string): SimulatedAccount {
    return choose(
      'provider',
      id,
      this.all.map((account) => [account.id, account]),
    );
  }

  states(): SimulatedState[] {
    return this.all.map(stateOf);
  }

  /** `normal` ends every condition. */
  async setCondition(id: string, wanted: string, on: boolean, currency?: string): Promise<void> {
    const { simulator } = this.named(id);
    const condition = choose(
      'condition',
      wanted,
      [...CONDITIONS, 'normal' as const].map((name) => [name, name]),
    );
    if (currency && condition !== 'low_float') throw invalidField('currency', 'is only for low float. Leave it out.');
    if (currency && !on && simulator.floatLow)
      throw invalidField('currency', 'cannot leave low float alone while all currencies are in it. Leave it out.');
    if (condition !== 'normal') return simulator.setCondition(condition, on, currency && currencyOf(currency));
    for (const each of CONDITIONS) await simulator.setCondition(each, false);
  }

  setBalance(id: string, currency: string | undefined, amount: string | undefined): void {
    const { simulator } = this.named(id);
    const balance = /^\d{1,12}(\.\d\d?)?$/.test(amount?.trim() ?? '') ? fromMajor(amount?.trim()) : undefined;
    if (balance === undefined)
      throw invalidField('amount', 'must be up to 12 digits and 2 decimals, with no separator, such as 1500.00.');
    simulator.setBalance(currencyOf(currency), balance);
  }

  /** A simulator records every request and callback for tests. In a long run they would fill the memory. */
  forgetTraffic(): void {
    for (const { simulator } of this.all) {
      const { deliveries } = simulator.courier;
      // Forged callbacks are kept, because the playground shows them and the gateway does not store what it refuses.
      const forgeries = deliveries.filter(({ parcel }) => parcel.forged).slice(-100);
      deliveries.splice(0, Infinity, ...forgeries);
      simulator.requests.length = 0;
    }
  }

  stop(): Promise<void> {
    return this.keepOnly(new Map());
  }

  private async start({ id, protocol }: PlannedAccount): Promise<Simulator> {
    const { identity, records } = this;
    const simulator = new Simulator(protocol, { settleAfterMs: 600 });
    await simulator.listen(identity.ports[id]).catch(() => simulator.listen(0));
    identity.ports[id] = Number(new URL(simulator.url).port);
    simulator.restore(records.payments[id] ?? []);
    for (const [currency, amount] of records.deposits[id] ?? []) simulator.topUp(currency, amount);
    records.payments[id] = simulator.payments;
    records.deposits[id] = simulator.float.deposits;
    return simulator;
  }
}
