/** A proof of payment, to print or save for a customer. It must show nothing that is meant only for operators. */
import { findBank } from '../../domain/banks.js';
import { Problem } from '../../domain/problem.js';
import { movedOf } from '../../domain/transfer/transfer.js';
import { Facts } from '../parts/bits.js';
import { Page } from '../parts/layout.js';
import { existingTransfer } from '../read-transfers.js';
import type { Site } from '../site.js';
import { partyOf } from '../whereabouts.js';
import { minorInWords, timeOf } from '../words.js';

export function proofPage(site: Site): void {
  const { gateway } = site;
  site.needing('read').page('/transfers/:id/proof', async (ctx) => {
    const transfer = await existingTransfer(gateway, ctx.params.id);
    const { id, type, currency, details, settledAt, refunded, reversed } = transfer;
    if (transfer.settled === 0n || settledAt === null)
      throw new Problem('invalid_state', `The ${type} is ${transfer.status}, so there is no payment to prove.`);
    const { timeZone } = ctx.state.session;
    const when = (time: number) => `${timeOf(time, timeZone)} (${timeZone})`;
    const amount = (minor: bigint) => minor > 0n && minorInWords(minor, currency);
    const title = `Proof of ${type === 'refund' ? 'refund' : 'payment'}`;
    return (
      <Page title={`${title} ${transfer.reference ?? id}`} section="Transfers">
        <div class="card receipt answer">
          <h1>{title}</h1>
          {transfer.mode !== 'live' && <p class="notice warn">This was a test. No real money moved.</p>}
          {transfer.disagreement && <p class="notice warn">The provider's record differs, and is being checked.</p>}
          <p>
            {amount(movedOf(transfer))} was {type === 'collection' ? 'received from' : 'paid to'} {partyOf(transfer)}.
          </p>
          <Facts
            facts={{
              'Since refunded': amount(refunded),
              'Since reversed': amount(reversed),
              'Name at the provider': transfer.paidTo,
              Bank: details.bank && (findBank(details.country, details.bank.code)?.name ?? details.bank.code),
              Through: gateway.setup.accounts.get(transfer.account)?.config.adapter.title,
              Receipt: transfer.receipt,
              "Provider's id": transfer.providerReference,
              Reference: transfer.reference,
              Description: details.description,
              Confirmed: when(settledAt),
              Issued: when(gateway.clock()),
              Id: <span class="id">{id}</span>,
            }}
          />
        </div>
        <div class="buttons">
          <button type="button" class="primary" data-print hidden>
            Print, or save as PDF
          </button>
          <a class="button" href={`/transfers/${id}`}>
            Back to the transfer
          </a>
        </div>
      </Page>
    );
  });
}
