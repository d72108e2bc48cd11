/** An amount as an operator types it: `1500`, `1,500.00`, `1 500,00` or `XAF 15.000`. */
import { isoDecimals } from '../domain/money.js';
import { withoutInvisible } from '../domain/text.js';
import { invalidField } from '../domain/problem.js';
import { readAmount } from '../statements/amounts.js';
import { requestedMinor } from '../transfers/requests.js';

/** Returns minor units. Throws if the text could mean two amounts, or is in another currency. */
export function typedAmount(typed: string | undefined, currency: string): bigint {
  const text = withoutInvisible(typed ?? '').trim();
  const decimals = isoDecimals(currency);
  const written = text.length <= 40 ? readAmount(text, decimals) : undefined;
  if (!written || written.negative) throw invalidField('amount', 'must be a figure above zero, such as 1,500.');
  if (written.label && written.label !== currency)
    throw invalidField('amount', `must be in ${currency}. Type the figure without "${written.label}".`);

  const [first = '', second] = new Set(written.readings.map(([, value]) => value));
  // A single separator before three digits, as in 1,500, is ambiguous. It is accepted only if the console itself writes
  // this currency that way.
  const isAsShown = text.includes(decimals < 3 ? ',' : '.');
  if (second && !isAsShown)
    throw invalidField('amount', `could be ${first} or ${second}. Type the one that you mean, as it is written here.`);
  return requestedMinor(first, currency);
}
