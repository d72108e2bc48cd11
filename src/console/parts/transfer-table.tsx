import { z } from 'zod';
import { movedOf, type Transfer } from '../../domain/transfer/transfer.js';
import type { Cursor, Found } from '../search.js';
import { capitalised, minorInWords } from '../words.js';
import { NextPage, StatusBadges, Time, TransferLink } from './bits.js';
import { Table } from './table.js';

export const cursor = z
  .string()
  .regex(/^\d{1,14}\.\w+$/, 'is not a position in this list.')
  .transform((text): Cursor => ({ createdAt: Number.parseInt(text, 10), id: text.replace(/^\d+\./, '') }))
  .optional();

/**
 * The amount that moved, or else the amount requested. They differ after a partial capture, or if another amount was
 * paid.
 */
const amountOf = (transfer: Transfer): string => minorInWords(movedOf(transfer) || transfer.amount, transfer.currency);
export const titleOf = (transfer: Transfer): string => `${capitalised(transfer.type)} of ${amountOf(transfer)}`;

export function TransferTable({ transfers, more, empty }: Found & { empty: string }) {
  const last = transfers.at(-1);
  return (
    <>
      <Table
        rows={transfers}
        empty={empty}
        figures={['Amount']}
        columns={{
          Transfer: ({ id, type, reference }) => (
            <TransferLink id={id}>{`${capitalised(type)} ${reference ?? id}`}</TransferLink>
          ),
          Amount: (transfer) => (
            <>
              {amountOf(transfer)}
              {![0n, transfer.amount].includes(movedOf(transfer)) && (
                <small>of {minorInWords(transfer.amount, transfer.currency)} asked</small>
              )}
            </>
          ),
          Status: (transfer) => (
            <>
              <StatusBadges transfer={transfer} />
              {transfer.failure && <small class="below">{capitalised(transfer.failure.code)}</small>}
            </>
          ),
          Phone: ({ phone }) => phone && <span class="unbroken">{phone}</span>,
          Account: ({ account }) => <span class="unbroken">{account}</span>,
          Started: ({ createdAt }) => <Time at={createdAt} />,
        }}
      />
      {more && last && <NextPage label="Older transfers" after={`${last.createdAt}.${last.id}`} />}
    </>
  );
}
