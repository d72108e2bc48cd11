import { randomUUID } from 'node:crypto';
import { startedId } from '../../src/domain/ids.js';
import { rebalance } from '../../src/domain/settlement/sums.js';
import { newAttempt } from '../../src/domain/transfer/attempt.js';
import { mainAttempt, newTransfer } from '../../src/domain/transfer/transfer.js';
import { findingsPage } from '../../src/statements/findings.js';
import { BREAKS } from '../../src/statements/reasons.js';

/**
 * Puts a transfer on the books through the writer, at times of the test's choosing, which a simulator cannot give.
 * `amount` is in minor units. It is paid, five seconds after `at`, unless `status` or `settledAt` says otherwise.
 */
export function book(rig, { at, settledAt, amount, status, refs = {}, reversed, ...fields }) {
  const { type = 'collection', account = 'mpesa', currency = 'KES', parentId } = fields;
  const createdAt = Date.parse(at);
  const id = startedId('remit', randomUUID());
  const attempts = [newAttempt(type, { account, key: refs.key ?? id }, createdAt)];
  const essentials = { id, appId: 'remit', type, account, mode: 'test', currency, amount: BigInt(amount), attempts };
  const wanted = newTransfer(createdAt, { ...essentials, status: status ?? 'pending', fingerprint: id, ...fields });
  return rig.gateway.writer.submit({
    ids: parentId ? [parentId] : [],
    decide(draft) {
      const transfer = draft.add(wanted, 'Booked by a test.');
      const names = Object.entries(refs).map(([kind, value]) => ({ kind, value }));
      draft.learn(transfer, mainAttempt(transfer), names);
      if (status) return id;
      transfer.settledAt = settledAt ? Date.parse(settledAt) : createdAt + 5000;
      transfer.facts.moved = `${amount}`;
      rebalance(draft, transfer, 'success', 'paid');
      if (reversed) transfer.facts.reversals = [{ id: 'reversal', taken: 'all' }];
      rebalance(draft, transfer, 'reversal', 'reversed');
      return id;
    },
  });
}

/** Each break of an import, as its reason and the transfer or else the row's id. */
export async function breaksOf(rig, summary) {
  const pages = await Promise.all(
    BREAKS.map((verdict) => findingsPage(rig.gateway.database, summary.import_id, verdict, { limit: 100 })),
  );
  return pages.flat().map(({ reason, transfer_id, statement }) => `${reason} ${transfer_id ?? statement.id}`);
}
