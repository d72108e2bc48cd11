import type { Account } from '../accounts/account.js';
import type { Candidate } from '../domain/work/jobs.js';
import type { Setup } from '../runtime/setup.js';
import { isDown } from './outages.js';

/** An account that a call may go to. `wallet` is set for a first send, which a hold on that wallet stops. */
export type Outlet = { account: Account; wallet?: string | undefined; lookUp?: string | undefined };

/** The accounts that a job may go to, in order. With no candidates, that is only the transfer's `present` account. */
export function outletsFor({ accounts }: Setup, present: string, candidates: Candidate[]): Outlet[] {
  const wanted: (Partial<Candidate> & { account: string })[] =
    candidates.length > 0 ? candidates : [{ account: present }];
  return wanted.flatMap(({ account: id, wallet, lookUp }) => {
    const account = accounts.get(id);
    // A queue with no outlet is not claimed from, so payouts that wait for a look-up cost nothing.
    if (account && lookUp && isDown(account, lookUp)) return [];
    // A disabled account finishes what it has, but takes over nothing from another.
    return account && (account.config.enabled || id === present) ? { account, wallet, lookUp } : [];
  });
}
