/** Reads a row's figures about the wallet: the fee, the running balance, and the amount after any conversion. */
import type { Column } from '../adapter/statement.js';
import { isCurrency } from '../domain/money.js';
import type { CellReader, Row } from './cells.js';

/** The figures are signed decimals, except `settled`, which is unsigned. */
export type WalletFigures = {
  /** The wallet's currency, which is the row's unless the provider converted it. */
  wallet_currency: string;
  settled: string | undefined;
  fee: string | undefined;
  balance: string | undefined;
};

const signed = (figure: ReturnType<CellReader['amount']>) => figure && `${figure.negative ? '-' : ''}${figure.amount}`;

export function walletFigures(
  cells: CellReader,
  row: Row,
  currency: string,
  inward: boolean | undefined,
): WalletFigures {
  const stated = cells.text(row, 'settled_currency').toUpperCase();
  const converted = stated !== currency && isCurrency(stated) ? cells.amount(row, 'settled_amount', stated) : undefined;
  const wallet_currency = converted ? stated : currency;
  const read = (column: Column) => cells.amount(row, column, wallet_currency);
  return {
    wallet_currency,
    settled: converted?.amount,
    fee: signed(read('fee')) ?? read(inward === false ? 'sender_fee' : 'recipient_fee')?.amount,
    balance: signed(read('balance')),
  };
}
