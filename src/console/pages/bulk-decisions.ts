/** Proposes or approves for many transfers at once. Each transfer still gets its own decision, with its own checks. */
import { z } from 'zod';
import type { Decision } from '../../cases/decision-store.js';
import { approve, existingDecision, isOvertaken, propose } from '../../cases/decisions.js';
import { actionsFor, reportedFor } from '../../cases/rulings.js';
import { formatMinor } from '../../domain/money.js';
import { askedOf } from '../../domain/outcomes/amount-mismatch.js';
import { invalidField, Problem } from '../../domain/problem.js';
import type { Transfer } from '../../domain/transfer/transfer.js';
import { read, reason, rowIdIn, type Values } from '../forms.js';
import { existingTransfer } from '../read-transfers.js';
import type { Done, Site } from '../site.js';
import { warningsAbout } from '../warnings.js';
import { count, counted } from '../words.js';
import { rulingOf } from './transfer-actions.js';

const MOST_AT_ONCE = 50;

/**
 * If the provider reported a different amount, or the payment is unsolicited, it must be decided on the transfer's own
 * page.
 */
export const mayProposeInBulk = (transfer: Transfer): boolean =>
  actionsFor(transfer).includes('paid') && !reportedFor(transfer) && !transfer.provisional;

/**
 * A decision with a warning, a reversal or a correction needs closer attention, so it is approved on the transfer's own
 * page.
 */
export const mayApproveInBulk = (decision: Decision, transfer: Transfer): boolean =>
  ['paid', 'failed'].includes(decision.ruling.action) &&
  !isOvertaken(decision, transfer) &&
  warningsAbout(transfer, decision.ruling).length === 0;

function picked(values: Values): string[] {
  const ids = Object.keys(values).flatMap((name) => /^pick_(\w+)$/.exec(name)?.[1] ?? []);
  if (ids.length > 0 && ids.length <= MOST_AT_ONCE) return ids;
  throw new Problem('invalid_request', `Tick at least one row, and at most ${MOST_AT_ONCE}.`);
}

/** Carries on after a refusal, and names each refused transfer in the result. */
async function forEach<Item extends { transferId: string }>(
  items: Item[],
  verb: string,
  work: (item: Item) => Promise<void>,
): Promise<Done> {
  const refusals: string[] = [];
  for (const item of items) {
    await work(item).catch((error: unknown) => {
      if (!(error instanceof Problem)) throw error;
      refusals.push(`${item.transferId}: ${error.message}`);
    });
  }
  const done = items.length - refusals.length;
  if (done === 0) throw new Problem('invalid_state', refusals.join(' '));
  const text = `${verb} ${counted(done, 'decision')}.`;
  return refusals.length === 0
    ? text
    : { tone: 'warn', text: `${text} Refused ${count(refusals.length)}. ${refusals.join(' ')}` };
}

export function bulkDecisions(site: Site): void {
  const { gateway } = site;

  site.action('/case-groups/propose', async ({ values, by }) => {
    const ids = picked(values);
    const { outcome, reason: why } = read(
      z.object({ outcome: z.enum(['paid', 'failed', 'confirmed'], 'is required.'), reason }),
      values,
    );
    const receipts = ids.flatMap((id) => values[`receipt_${id}`]?.trim().toUpperCase() || []);
    const twice = receipts.find((receipt, index) => receipts.indexOf(receipt) !== index);
    if (twice) throw invalidField('receipt', `${twice} is on two rows. Each payment has its own.`);
    if (outcome !== 'paid' && receipts[0])
      throw invalidField('receipt', 'shows that a payment was made, so it cannot go with a failure.');
    return forEach(
      ids.map((transferId) => ({ transferId })),
      'Proposed',
      async ({ transferId }) => {
        const transfer = await existingTransfer(gateway, transferId);
        const { currency } = transfer;
        const terms = {
          amount: formatMinor(askedOf(transfer), currency),
          receipt: values[`receipt_${transferId}`] ?? '',
        };
        const ruling =
          outcome === 'paid'
            ? rulingOf('paid', terms, currency)
            : ({ action: 'failed', confirmed: outcome === 'confirmed' } as const);
        await propose(gateway, { transferId, ruling, by, reason: why, basis: values[`basis_${transferId}`] ?? '' });
      },
    );
  });

  site.action('/decisions/approve', async ({ values, by, approves }) => {
    const decisions = await Promise.all(
      picked(values).map((id) => existingDecision(gateway.database, rowIdIn({ id }))),
    );
    await approves(...decisions.map(({ proposedBy }) => proposedBy));
    return forEach(decisions, 'Approved and applied', async (decision) => {
      const transfer = await existingTransfer(gateway, decision.transferId);
      // An outdated decision is passed on to `approve`, which marks it as lapsed and says why.
      if (!isOvertaken(decision, transfer) && !mayApproveInBulk(decision, transfer))
        throw new Problem('invalid_state', "It must be approved on the transfer's own page.");
      await approve(gateway, decision.id, by);
    });
  });
}
