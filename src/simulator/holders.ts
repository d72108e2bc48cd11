/** Who holds a simulated bank account. The end of its number decides, as it does for a scenario. */
import type { Flow } from './protocol.js';

const USUAL_HOLDER = 'AMAKA OKAFOR';

const OTHERS: Record<string, string | undefined> = { '9920': 'TUNDE BELLO', '9921': undefined };

/** Undefined for an account that does not exist. */
export const holderOf = (account: string): string | undefined =>
  Object.hasOwn(OTHERS, account.slice(-4)) ? OTHERS[account.slice(-4)] : USUAL_HOLDER;

/** The flow for a provider that pays Nigerian banks. Its name passes the name check, and the bank can return it. */
export const BANK_PAYOUT: Flow = {
  name: 'bank payout',
  request: {
    type: 'payout',
    amount: '45000.00',
    currency: 'NGN',
    country: 'NG',
    bank: { code: '058', account_number: '0123450001' },
    name: USUAL_HOLDER,
  },
  can: ['late_success', 'reverse'],
};
