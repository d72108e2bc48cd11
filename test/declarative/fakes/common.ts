/** What the fakes share. Like them, it takes nothing from the adapter or the definitions. */
import { createHmac, randomBytes } from 'node:crypto';
import type { Change, Payment } from '../../../src/simulator/index.js';

export const newId = (prefix = '') => prefix + randomBytes(8).toString('hex');

export const hmac = (algorithm: string, key: string, message: string, forged: boolean) =>
  createHmac(algorithm, forged ? 'a-guessed-secret' : key)
    .update(message)
    .digest('hex');

export const FORM = { 'content-type': 'application/x-www-form-urlencoded' };

/** The provider's word for a payment's state, or `otherwise` where it has none. */
export const wordFor = (payment: Payment, words: Partial<Record<Change, string>>, otherwise: string) =>
  payment.state === 'unlisted' ? 'ON_HOLD_FOR_REVIEW' : (words[payment.state] ?? otherwise);

export const isUrl = (value: unknown) => typeof value === 'string' && /^https?:\/\//.test(value);

export const wasPaid = ({ state }: Payment) => state === 'succeeded' || state === 'reversed';

export const NIGERIAN_BANK_PAYOUT = {
  type: 'payout',
  amount: '1500',
  currency: 'NGN',
  country: 'NG',
  name: 'Ngozi Eze',
  bank: { code: '058', account_number: '0123456789' },
};

export const PARTIES = {
  sender: {
    first_name: 'Wanjiru',
    last_name: 'Kamande',
    country: 'GB',
    nationality: 'KE',
    date_of_birth: '1990-04-23',
  },
  recipient: { first_name: 'Okello', last_name: 'Opiyo' },
};
