import { findBank } from '../../domain/banks.js';
import type { Transfer } from '../../domain/transfer/transfer.js';
import { isInDoubt, whereTheMoneyIs } from '../whereabouts.js';
import { capitalised, minorInWords, moneyInWords } from '../words.js';
import { BatchLink } from './batch-bits.js';
import { Facts, StatusBadges, Time, TransferLink } from './bits.js';
import { titleOf } from './transfer-table.js';

export const TransferHeading = ({ transfer, refunds }: { transfer: Transfer; refunds?: Transfer[] }) => (
  <div class={`card answer ${isInDoubt(transfer) ? 'warn' : ''}`}>
    <div class="spread">
      <h1>{titleOf(transfer)}</h1>
      <StatusBadges transfer={transfer} />
    </div>
    <p>{whereTheMoneyIs(transfer, refunds)}</p>
  </div>
);

const FOUND_BY = {
  reply: "The provider's reply",
  callback: 'A callback',
  reconciler: 'A query',
  operator: "Operators' decision",
};

export function TransferFacts({ transfer }: { transfer: Transfer }) {
  const { currency, details, failure, phone, parentId, settledAt, nextAction } = transfer;
  const { bank, merchant } = details;
  const sumOrNothing = (minor: bigint) => minor > 0n && minorInWords(minor, currency);
  return (
    <Facts
      facts={{
        Id: <span class="id">{transfer.id}</span>,
        Reference: transfer.reference,
        Phone: phone && <a href={`/search?${new URLSearchParams({ q: phone })}`}>{phone}</a>,
        Network: details.network,
        Bank: bank && `${findBank(details.country, bank.code)?.name ?? 'Code'} (${bank.code})`,
        'Bank account': bank && (
          <a href={`/search?${new URLSearchParams({ q: bank.account_number })}`}>{bank.account_number}</a>
        ),
        Merchant: merchant && [capitalised(merchant.kind), merchant.number, merchant.account].filter(Boolean).join(' '),
        Name: details.name,
        'Name check': transfer.nameMatch && capitalised(transfer.nameMatch),
        'Paid to': transfer.paidTo,
        Description: details.description,
        'Refund of': parentId && <TransferLink id={parentId} />,
        Batch: transfer.batchId && <BatchLink id={transfer.batchId} />,
        'Funded by': transfer.funding && <TransferLink id={transfer.funding.collectionId} />,
        'Pays for': transfer.funded?.map((id) => (
          <div>
            <TransferLink id={id} />
          </div>
        )),
        App: transfer.appId,
        Account: `${transfer.account} (${transfer.mode})`,
        "Provider's id": transfer.providerReference,
        Receipt: transfer.receipt,
        Asked: minorInWords(transfer.amount, currency),
        Settled: minorInWords(transfer.settled, currency),
        Refunded: sumOrNothing(transfer.refunded),
        Reversed: sumOrNothing(transfer.reversed),
        Fee: transfer.fee && moneyInWords(transfer.fee),
        Failure: failure && `${capitalised(failure.code)}${failure.providerCode ? ` (${failure.providerCode})` : ''}`,
        // The provider chose this URL, so it is shown as text and never as a link.
        "Payer's next step": nextAction && (nextAction.type === 'redirect' ? nextAction.url : nextAction.message),
        'Outcome from': transfer.outcomeSource && FOUND_BY[transfer.outcomeSource],
        Started: <Time at={transfer.createdAt} />,
        'Settled at': settledAt && <Time at={settledAt} />,
      }}
    />
  );
}
