import { z } from 'zod';
import type { Transfer } from '../../domain/transfer/transfer.js';
import type { Cursor, Found } from '../search.js';
import { capitalised, minorInWords } from '../words.js';
import { NextPage, StatusBadges, Time, TransferLink } from './bits.js';
import { Table } from './table.js';

export const cursor = z
  .string()
  .regex(/^\d{1,14}\.\w+$/, 'is not a position in this list.')
  .transform((text): Cursor => ({ createdAt: Number.parseInt(text, 10), id: text.replace(/^\d+\./, '') }))
  .optional();

export const amountOf = ({ amount, currency }: Transfer): string => minorInWords(amount, currency);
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
          Amount: amountOf,
          Status: (transfer) => <StatusBadges transfer={transfer} />,
          Phone: ({ phone }) => phone && <span class="unbroken">{phone}</span>,
          Account: ({ account }) => <span class="unbroken">{account}</span>,
          Started: ({ createdAt }) => <Time at={createdAt} />,
        }}
      />
      {more && last && <NextPage label="Older transfers" after={`${last.createdAt}.${last.id}`} />}
    </>
  );
}
