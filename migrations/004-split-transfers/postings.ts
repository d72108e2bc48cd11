/** The postings that a transfer would have made, each dated when its money moved. */
import currencyCodes from 'currency-codes';
import type { Transfer } from './format-1.js';
import { digest } from './format-1.js';
import { walletId } from './wallets.js';

type Entry = { kind: string; contra: string; amount: string; currency: string; at: number };

const DECIMALS = new Map(currencyCodes.data.map(({ code, digits }) => [code, digits]));

function inMajorUnits(minor: bigint, currency: string): string {
  // The library lacks only XCG.
  const decimals = DECIMALS.get(currency) ?? 2;
  const digits = `${minor < 0n ? -minor : minor}`.padStart(decimals + 1, '0');
  const point = digits.length - decimals;
  return `${minor < 0n ? '-' : ''}${digits.slice(0, point)}.${digits.slice(point)}`.replace(/\.?0*$/, '');
}

/** Each change in what was reversed. The row has only the total, so the events give the dates. */
function reversalsOf({ events, reversed, updated_at }: Transfer): { change: bigint; at: number }[] {
  const totals = [
    ...events.map(({ data, timestamp }) => ({
      total: BigInt(data.amount_reversed.replace('.', '')),
      at: Date.parse(timestamp),
    })),
    { total: BigInt(reversed), at: updated_at },
  ];
  return totals
    .map(({ total, at }, n) => ({ change: total - (totals[n - 1]?.total ?? 0n), at }))
    .filter(({ change }) => change !== 0n);
}

/** What the provider took and kept beyond the payment itself. */
function excessOf({ state }: Transfer, moved: bigint): bigint {
  const read = (amount = '0') => (amount === 'all' ? moved : BigInt(amount));
  const kept = (state.ledger.reversals ?? [])
    .filter(({ after, taken, returned }) => after === undefined && read(taken) > read(returned))
    .reduce((sum, { taken, returned }) => sum + read(taken) - read(returned), 0n);
  return kept > moved ? kept - moved : 0n;
}

function entriesOf(transfer: Transfer): Entry[] {
  const { state, currency, type, app_id } = transfer;
  if (!state.ledger.moved) return [];
  const moved = BigInt(state.ledger.moved);
  const movedAt = state.incoming?.paidAt ?? transfer.settled_at ?? transfer.closed_at ?? transfer.updated_at;
  const entry = (kind: string, contra: string, minor: bigint, at: number): Entry => {
    const amount = inMajorUnits(type === 'collection' ? minor : -minor, currency);
    return { kind, contra, amount, currency, at: Math.max(at, movedAt) };
  };
  const app = `app:${app_id}`;
  const reversals = reversalsOf(transfer);
  const { fee } = state;
  return [
    entry('principal', app, moved, movedAt),
    ...(fee ? [{ kind: 'fee', contra: 'fees', amount: `-${fee.amount}`, currency: fee.currency, at: movedAt }] : []),
    ...reversals.map(({ change, at }) => entry('reversal', app, -change, at)),
    entry('reversal', 'losses', -excessOf(transfer, moved), reversals.at(-1)?.at ?? movedAt),
  ].filter(({ amount }) => /[1-9]/.test(amount));
}

export const postingsOf = (transfer: Transfer, wallet: string | undefined) =>
  entriesOf(transfer).map(({ at, ...entry }, ordinal) => ({
    ...entry,
    id: digest('posting', transfer.id, ordinal),
    account_id: transfer.account_id,
    wallet: walletId(entry.currency, wallet),
    transfer_id: transfer.id,
    occurred_at: new Date(at),
  }));
