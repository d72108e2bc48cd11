/** The name check of `verify_name`. It runs before the adapter's first step, at each account that a payout goes to. */
import type { Account } from '../accounts/account.js';
import { failure } from '../domain/failure.js';
import { isPayable, type NameMatch } from '../domain/names.js';
import { readPhone } from '../domain/phone.js';
import type { Mark } from '../domain/sending/mark.js';
import { lookUpOf } from '../domain/sending/name-check.js';
import { attemptAt, type Transfer } from '../domain/transfer/transfer.js';
import { lookUpHolder, matchOf } from './lookups.js';
import { beginLookUp, recordLookUp } from './outages.js';
import type { Sent } from './send.js';

/** The holder's name must not be stored, so `exchanges` is always empty. */
export type NameChecked = Omit<Sent, 'health'> & Partial<Pick<Sent, 'health'>> & { nameMatch?: NameMatch };

const FINDINGS: Record<NameMatch, string> = {
  match: "The holder's name matches.",
  close: "The holder's name matches, but for initials or spelling.",
  no_match: 'The wallet or account is held under another name.',
  unavailable: 'The provider names no holder for this wallet or account.',
};

/** It never throws: whatever happened is a result to record. */
export async function checkName(account: Account, transfer: Transfer, mark: Mark): Promise<NameChecked> {
  const { country, network, bank, name } = transfer.details;
  const phone = transfer.phone === null ? undefined : readPhone(transfer.phone);
  let nameMatch: NameMatch;
  beginLookUp(account, lookUpOf(transfer));
  try {
    const found = await lookUpHolder(account.open(mark.deadline).provider, { phone, country, network, bank }, name);
    nameMatch = found && !('unfit' in found) ? matchOf(name, found) : 'unavailable';
  } catch (error) {
    recordLookUp(account, lookUpOf(transfer), false);
    const summary = `Not sent, as the holder's name could not be looked up. ${account.explain(error)}`;
    return { result: { kind: 'unheard', reason: 'provider_unavailable' }, summary, exchanges: [] };
  }
  recordLookUp(account, lookUpOf(transfer), true);
  const summary = FINDINGS[nameMatch];
  const step = attemptAt(transfer, mark.attempt).step?.before;
  const result: Sent['result'] =
    isPayable(nameMatch) && step
      ? { kind: 'reply', observations: [], next: { step } }
      : { kind: 'refused', failure: failure('name_mismatch', { certainty: 'not_sent', message: summary }) };
  return { result, summary, nameMatch, health: { state: 'well' }, exchanges: [] };
}
