import {
  exactUnits,
  fromUnits,
  isoDecimals,
  lookUp,
  type Money,
  money,
  toUnits,
  type Unfit,
  unfitAmount,
} from '../../src/adapter/index.js';
import type { AmountsSpec } from './schema.js';

/** Writes and reads amounts in the provider's unit, such as cents. */
export class Amounts {
  constructor(
    private readonly spec: AmountsSpec,
    readonly currencies: string[],
  ) {}

  unfit(amount: Money): Unfit | undefined {
    const { min, max, multiple_of } = this.spec;
    if (multiple_of && exactUnits(amount) % exactUnits(money(multiple_of, amount.currency)) !== 0n) {
      return { field: 'amount', unfit: `This provider takes only multiples of ${multiple_of}.` };
    }
    return unfitAmount(amount, { decimals: this.decimals(amount.currency), min, max });
  }

  write(amount: Money): string {
    const decimals = this.decimals(amount.currency);
    if (this.spec.unit === 'minor') return `${toUnits(amount, decimals)}`;
    if (!this.spec.padded || decimals === 0) return amount.amount;
    const [whole, fraction = ''] = amount.amount.split('.');
    return `${whole}.${fraction.padEnd(decimals, '0')}`;
  }

  /** A message may leave the currency out only if the definition lists a single currency. */
  read(figure: string, stated: string | undefined): Money {
    const currency = stated?.toUpperCase() ?? (this.currencies.length === 1 ? this.currencies[0] : undefined);
    if (currency === undefined) throw new Error('The provider gave an amount, but nothing was found at read.currency');
    if (this.spec.unit === 'major') return money(figure, currency);
    return fromUnits(figure.replace(/\.0+$/, ''), currency, this.decimals(currency));
  }

  private decimals(currency: string): number {
    const { decimals } = this.spec;
    return (typeof decimals === 'object' ? lookUp(decimals, currency) : decimals) ?? isoDecimals(currency);
  }
}
