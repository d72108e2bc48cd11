import { formatMinor, formatMoney } from '../money.js';
import { iso } from '../time.js';
import type { Transfer } from './transfer.js';

/** A transfer as apps see it, in replies and in events. */
export function present(transfer: Transfer) {
  const { currency, fee, failure, settledAt } = transfer;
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
    reference: transfer.reference,
    description: transfer.details.description ?? null,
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
    metadata: transfer.details.metadata ?? {},
    created_at: iso(transfer.createdAt),
    updated_at: iso(transfer.updatedAt),
    expires_at: iso(transfer.expiresAt),
    settled_at: settledAt === null ? null : iso(settledAt),
  };
}

export type TransferView = ReturnType<typeof present>;
