/** The call that reads the account's balances. */
import { type Json, list, type Money, noVerdict, signed, totalsByCurrency } from '../../src/adapter/index.js';
import { isCurrency } from '../../src/domain/money.js';
import { Amounts } from './amounts.js';
import { type Call, compileCall } from './calls.js';
import type { Place } from './mistakes.js';
import { Reader } from './reading.js';
import type { Shared } from './requests.js';
import type { BalanceSpec, Definition } from './schema.js';
import { replyMessage, replyScope, type Session } from './variables.js';

/** A provider may give a list of balances, a table of them by currency, or a single balance. */
function entriesIn(item: Json | undefined): [currency: string | undefined, entry: Json][] {
  const byCurrency = Object.entries(item ?? {}).filter(([name]) => isCurrency(name));
  return byCurrency.length > 0 ? byCurrency : list(item).map((entry) => [undefined, entry]);
}

export class Balance {
  readonly call: Call;
  readonly reader: Reader;
  private readonly amounts: Amounts;

  constructor(spec: BalanceSpec, place: Place, definition: Definition, shared: Shared) {
    this.call = compileCall(spec, place, { currency: 'string' }, shared);
    this.reader = new Reader(spec, place, replyScope(shared.declared));
    this.amounts = new Amounts(spec.amounts ?? definition.amounts, definition.currencies);
  }

  /** If the call uses `currency`, it is made once for each currency of the definition. */
  async read(session: Session): Promise<Money[]> {
    const asked = this.call.uses.includes('currency') ? this.amounts.currencies : [undefined];
    const balances: Money[] = [];
    for (const currency of asked) balances.push(...(await this.readIn(session, currency)));
    if (balances.length === 0)
      throw new Error("The provider's reply has no balance. Check balance.at and balance.read");
    return totalsByCurrency(balances);
  }

  private async readIn(session: Session, asked: string | undefined): Promise<Money[]> {
    const reply = await this.call.send(session, { currency: asked }, { readOnly: true });
    if (!this.call.accepts(reply, session)) throw noVerdict(reply);
    const message = replyMessage(reply, session);
    return entriesIn(this.reader.item(message)).flatMap(([key, entry]) => {
      const { amount, currency = key ?? asked } = this.reader.facts(message, entry);
      if (currency && !isCurrency(currency.toUpperCase())) return [];
      if (amount === undefined)
        throw new Error('The provider gave a balance, but nothing was found at balance.read.amount');
      return signed(amount, (figure) => this.amounts.read(figure, currency));
    });
  }
}
