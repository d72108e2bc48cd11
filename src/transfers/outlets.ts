import { Account } from '../accounts/account.js';
import type { Candidate } from '../domain/work/jobs.js';
import { Setup } from '../runtime/setup.js';

/** An account that a call may go to. `wallet` is set for a first send, which a hold on that wallet stops. */
export type Outlet = { account: Account; wallet?: string | undefined };

/** Where a job of a transfer that is now at `present` may go, in order. Without candidates, only there. */
export function outletsFor({ accounts }: Setup, present: string, candidates: Candidate[]): Outlet[] {
  const wanted: { account: string; wallet?: string }[] = candidates.length > 0 ? candidates : [{ account: present }];
  return wanted.flatMap(({ account: id, wallet }) => {
    const account = accounts.get(id);
    // A disabled account finishes what it has, but takes over nothing from another.
    return account && (account.config.enabled || id === present) ? { account, wallet } : [];
  });
}
