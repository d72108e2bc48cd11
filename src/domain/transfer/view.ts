import { formatMinor, formatMoney } from '../money.js';
import { iso } from '../time.js';
import type { Transfer } from './transfer.js';

/** A transfer as apps see it, in replies and in events. */
export function present(transfer: Transfer) {
  const { currency, details, fee, failure, settledAt } = transfer;
  return {
    id: transfer.id,
    type: transfer.type,
    status: transfer.status,
    provider: transfer.account,
    mode: transfer.mode,
    amount: formatMinor(transfer.amount, currency),
    currency,
    amount_settled: formatMinor(transfer.settled, currency),
    amount_refunded: formatMinor(transfer.refunded, currency),
    amount_reversed: formatMinor(transfer.reversed, currency),
    fee: fee ? { amount: formatMoney(fee), currency: fee.currency } : null,
    phone: transfer.phone,
    name: details.name ?? null,
    country: transfer.country ?? details.country ?? null,
    network: details.network ?? null,
    bank: details.bank ?? null,
    merchant: details.merchant ?? null,
    name_match: transfer.nameMatch ?? null,
    paid_to: transfer.paidTo ?? null,
    reference: transfer.reference,
    description: details.description ?? null,
    provider_reference: transfer.providerReference,
    receipt: transfer.receipt,
    next_action: transfer.nextAction ?? null,
    waiting_reason: transfer.waitingReason,
    failure: failure
      ? {
          code: failure.code,
          certainty: failure.certainty,
          message: failure.message,
          provider_code: failure.providerCode,
        }
      : null,
    needs_review: transfer.openCases.length > 0,
    parent_id: transfer.parentId,
    funded_by: transfer.funding?.collectionId ?? null,
    batch_id: transfer.batchId,
    metadata: details.metadata ?? {},
    created_at: iso(transfer.createdAt),
    updated_at: iso(transfer.updatedAt),
    expires_at: iso(transfer.expiresAt),
    settled_at: settledAt === null ? null : iso(settledAt),
  };
}

/** What only `?expand=parties` shows. It is in no event. */
export const presentParties = ({ details }: Transfer) => ({
  sender: details.sender ?? null,
  recipient: details.recipient ?? null,
  provider_fields: details.provider_fields ?? {},
});

export type TransferView = ReturnType<typeof present>;
