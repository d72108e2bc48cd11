/** A wallet's balance over time, by our ledger and by the provider. */
import type { Sql } from '../db/database.js';
import { HOUR } from '../domain/time.js';
import { unitsOf } from './figures.js';
import { OPENING } from './ledger.js';
import type { Position } from './positions.js';

export type Point = { at: number; balance: bigint };
export type History = { ours: Point[]; theirs: Point[] };

/** Our balance is computed backwards from the present, hour by hour, as far as the opening balance. */
export async function readHistory(sql: Sql, position: Position, from: number, now: number): Promise<History> {
  const wallet = [position.account, position.wallet];
  const values = [...wallet, new Date(from)];
  const [[opening], hours, readings] = await Promise.all([
    sql.query<{ at: Date }>(OPENING, wallet),
    sql.query<{ hour: Date; amount: string }>(
      'select hour, amount from wallet_hours where account_id = $1 and wallet = $2 and hour >= $3 order by hour desc',
      values,
    ),
    sql.query<{ at: Date; balance: string }>(
      'select at, balance from wallet_readings where account_id = $1 and wallet = $2 and hour >= $3 order by hour',
      values,
    ),
  ]);
  const theirs = readings.map(({ at, balance }) => ({ at: +at, balance: unitsOf(balance) }));
  if (!opening) return { ours: [], theirs };
  let balance = position.ledger;
  const ours = [{ at: now, balance }];
  for (const { hour, amount } of hours.filter((one) => one.hour > opening.at)) {
    ours.push({ at: Math.min(now, +hour + HOUR), balance });
    balance -= unitsOf(amount);
    ours.push({ at: Math.min(now, +hour), balance });
  }
  ours.push({ at: Math.min(now, Math.max(from, +opening.at)), balance });
  return { ours: ours.toReversed(), theirs };
}
