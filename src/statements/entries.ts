/** Turns a row of cells into an entry, which says what money moved. */
import type { Column, RowState, RowType, StatementOverride } from '../adapter/statement.js';
import { digest } from '../domain/ids.js';
import { isCurrency } from '../domain/money.js';
import { readAmount } from './amounts.js';
import type { CellReader, Row } from './cells.js';
import { readTime } from './dates.js';
import { StatementError } from './errors.js';
import { type Header, plainName } from './header.js';
import { rejoined } from './overflow.js';
import { textOf } from './tables/cell.js';
import { type Lookup, statusLookup, typeLookup } from './vocabulary.js';
import { type WalletFigures, walletFigures } from './wallet-figures.js';

/** A row that is, or could be, one of our transfers. */
export type Movement = WalletFigures & {
  kind: 'payment' | 'refund' | 'reversal';
  /** Whether the money came in. Undefined where the file does not say. */
  inward: boolean | undefined;
  state: RowState;
  id: string;
  references: string[];
  /** Unsigned major units. */
  amount: string;
  refunded: string | undefined;
  currency: string;
  /** The digits that the file shows of the customer's number, with `*` for those that it hides. */
  phone: string | undefined;
};

/** Why a row is set aside, instead of being compared with a transfer. */
export type Aside = 'fees' | 'withdrawals' | 'top_ups' | 'not_transfers' | 'unpaid';

/** A movement in the wallet that is not a transfer, such as a fee or a top-up. */
export type AsideMoney = Omit<WalletFigures, 'settled'> & {
  kind: RowType;
  id: string;
  refs: string[];
  /** Signed, as it changes the wallet. */
  amount: string;
  /** A hash of the row's type. It distinguishes two equal fees on one payment from one fee that is listed twice. */
  label: string;
};

export type Entry = { n: number; at: number; span: number } & (
  | Movement
  | { aside: Aside; money?: AsideMoney | undefined }
);

export const ASIDES: Partial<Record<RowType, Aside>> = {
  fee: 'fees',
  withdrawal: 'withdrawals',
  top_up: 'top_ups',
  other: 'not_transfers',
};
export const INWARD: Partial<Record<RowType, boolean>> = { collection: true, payout: false, refund: false };
const PHONE = /^\+?(\d[\d*]{6,14})(?![\d*E])/;

export class EntryReader {
  private readonly stateOf: Lookup<RowState>;
  private readonly typeOf: Lookup<RowType>;
  private readonly idColumn: Column;
  private readonly timeNames: string[];

  constructor(
    private readonly header: Header,
    private readonly cells: CellReader,
    override: StatementOverride,
    private readonly currency: string | undefined,
  ) {
    this.stateOf = statusLookup(override, header.layout);
    this.typeOf = typeLookup(override, header.layout);
    this.idColumn = header.places.receipt ? 'receipt' : 'id';
    this.timeNames = header.layout.columns?.time?.map(plainName) ?? [];
  }

  /** The row with each cell under its header. */
  aligned(row: Row): Row {
    return rejoined(row, this.header, (joined) => this.isInPlace(joined));
  }

  /** Undefined for an empty row, a total, a footnote or a repeated header. */
  read(written: Row): Entry | undefined {
    const row = this.aligned(written);
    if (this.isNote(row)) return undefined;
    this.checkWidth(row);
    const { n } = row;
    const { at, span } = this.cells.time(row);
    const types = this.cells.texts(row, 'type').map(this.typeOf);
    const type = types.find((found) => found && found !== 'payment') ?? 'payment';
    const aside = ASIDES[type];
    if (aside) {
      const state = this.knownStateIn(row);
      if (state === 'unpaid') return { n, at, span, aside: 'unpaid' };
      // A reversed row counts only if the file has a running balance. Only then is another row sure to show the money
      // coming back.
      const moved = state === 'paid' || (state === 'reversed' && this.cells.text(row, 'balance'));
      return { n, at, span, aside, money: moved ? this.asideMoney(row, type) : undefined };
    }

    const state = this.stateIn(row);
    const moved = state === 'paid' || state === 'reversed';
    const references = this.cells.references(row);
    // In a file with receipts, a reference can be text that the payer typed. It must not be stored as the row's id.
    const id = this.cells.id(row, this.idColumn) || (this.idColumn === 'id' && references[0]);
    if (!id && !moved) return { n, at, span, aside: 'unpaid' };
    if (!id) throw this.cells.complaint(row, this.idColumn, 'is empty, and a paid row needs an id.');
    const currency = this.currencyIn(row);
    const { amount, inward } = this.moneyIn(row, currency, moved);
    return {
      ...walletFigures(this.cells, row, currency, INWARD[type] ?? inward),
      n,
      at,
      span,
      kind: type === 'refund' || type === 'reversal' ? type : 'payment',
      inward: INWARD[type] ?? inward,
      state,
      id,
      references,
      amount,
      refunded: this.cells.amount(row, 'refunded', currency)?.amount,
      currency,
      phone: PHONE.exec(this.cells.text(row, 'phone').replace(/[ ,.]/g, ''))?.[1],
    };
  }

  private asideMoney(row: Row, kind: RowType): AsideMoney | undefined {
    if (!this.hasAmount(row)) return undefined;
    const currency = this.currencyIn(row);
    const { amount, inward = kind === 'top_up' } = this.moneyIn(row, currency, false);
    const { settled = amount, ...figures } = walletFigures(this.cells, row, currency, inward);
    return {
      ...figures,
      kind,
      id: this.cells.id(row, this.idColumn),
      refs: this.cells.references(row),
      amount: `${inward ? '' : '-'}${settled}`,
      label: digest(...this.cells.texts(row, 'type')),
    };
  }

  /**
   * Recognises totals, footnotes and repeated headers. A row that has a status or something like an id is never
   * skipped: it is either read or refused.
   */
  private isNote(row: Row): boolean {
    const time = this.cells.text(row, 'time');
    if (!/\d/.test(time) && this.timeNames.includes(plainName(time))) return true;
    if (this.stateOf(this.cells.text(row, 'status')) || /^\S*\d\S*$/.test(this.cells.text(row, this.idColumn))) {
      return false;
    }
    return !this.hasAmount(row) || !readTime(time);
  }

  private hasAmount(row: Row): boolean {
    return (['amount', 'paid_in', 'paid_out'] as const).some((column) => this.cells.text(row, column));
  }

  /** Whether the time, amount and status stand under their headers. */
  private isInPlace(row: Row): boolean {
    const text = (column: Column) => this.cells.text(row, column);
    return Boolean(this.knownStateIn(row) && readTime(text('time')) && readAmount(text('amount'), Infinity));
  }

  private checkWidth({ n, cells }: Row): void {
    const { length } = this.header.names;
    if (cells.length <= length || cells.slice(length).every((cell) => textOf(cell) === '')) return;
    throw new StatementError(
      `Row ${n} has ${cells.length} cells, and the header has ${length}. Put quotes around a value with a separator in it.`,
    );
  }

  /** A file without a status column lists only what was paid. */
  private knownStateIn(row: Row): RowState | undefined {
    return this.header.places.status ? this.stateOf(this.cells.text(row, 'status')) : 'paid';
  }

  private stateIn(row: Row): RowState {
    const state = this.knownStateIn(row);
    if (state) return state;
    const fix = "List it under statement.statuses (paid, unpaid, pending or reversed) in the account's file.";
    throw this.cells.complaint(row, 'status', `is not a known status. ${fix}`);
  }

  private currencyIn(row: Row): string {
    const currency = this.cells.text(row, 'currency').toUpperCase() || this.currency;
    if (currency && isCurrency(currency)) return currency;
    if (this.header.places.currency) throw this.cells.complaint(row, 'currency', 'is not an ISO 4217 currency code.');
    throw new StatementError("The file has no currency column. Set statement.currency in the account's file.");
  }

  private moneyIn(row: Row, currency: string, moved: boolean): Pick<Movement, 'amount' | 'inward'> {
    const columns: Column[] = this.header.places.amount ? ['amount'] : ['paid_in', 'paid_out'];
    const filled = columns.flatMap((column) => {
      const figure = this.cells.amount(row, column, currency);
      return figure ? { column, ...figure } : [];
    });
    const [figure, second] = filled.filter(({ amount }) => amount !== '0');
    if (second) throw this.cells.complaint(row, second.column, 'is paid out, and the same row has money paid in.');
    if (moved && filled.length === 0) {
      const [first = 'amount', other] = columns;
      const problem = other ? 'is no amount, nor is there one paid out' : 'is no amount';
      throw this.cells.complaint(row, first, `${problem}, and a paid row needs an amount.`);
    }
    if (!figure) return { amount: '0', inward: undefined };
    const { column, amount, negative } = figure;
    if (negative || column === 'paid_out') return { amount, inward: false };
    return { amount, inward: column === 'paid_in' || this.header.layout.signed ? true : undefined };
  }
}
