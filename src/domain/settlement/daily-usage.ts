/** What counts towards an app's daily cap. The total is kept as transfers change, so no check has to add up the day. */
import { iso } from '../time.js';
import { isUnpaid } from '../transfer/status.js';
import type { Transfer } from '../transfer/transfer.js';

export type UsageOf = Pick<Transfer, 'appId' | 'type' | 'currency'>;

export const usageKey = ({ appId, type, currency }: UsageOf, time: number): string =>
  `${iso(time).slice(0, 10)} ${appId} ${type} ${currency}`;

/** A transfer counts in full, on the UTC day that it started, unless it ends unpaid or reversed. */
export function usedBy(transfer: Transfer | undefined): bigint {
  if (!transfer || transfer.origin !== 'app' || transfer.type === 'refund') return 0n;
  return isUnpaid(transfer.status) || transfer.status === 'reversed' ? 0n : transfer.amount;
}
