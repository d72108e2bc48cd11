import { type Sql, type Statement, unseen } from '../db/database.js';

/** Work is shared out by lane (an account, an app), so that a slow one delays no other. */
export type Lane = { key: string; room: number };

export const MOST_ROOM = 32;

type Source = { name: string; table: string; lane: string; due: string; where?: string; returning?: string };

/** Takes a short lease on the most overdue rows of each lane, passing over those that others hold. */
export function claimFrom<Row>({ name, table, lane, due, where = 'true', returning = 'id' }: Source) {
  const time = unseen(3, 'timestamptz');
  // The outer limit tells the planner how few rows are read. Without it, the planner expects a tenth of the backlog.
  const statement: Statement = {
    name: `claim-${name}`,
    text: `
      update ${table} set leased_until = now() + $4 * interval '1 ms'
      where id = any(array(
        select picked.id from unnest(${unseen(1, 'text[]')}, ${unseen(2, 'int[]')}) lane (key, room),
        lateral (
          select id from (
            select id from ${table} candidate
            where ${lane} = lane.key and ${due} <= ${time} and (leased_until is null or leased_until <= now()) and ${where}
            order by ${due} limit lane.room for no key update skip locked
          ) overdue limit ${MOST_ROOM}
        ) picked
      ))
      returning ${lane} as lane, ${returning}`,
  };
  return (sql: Sql, lanes: Lane[], now: number, leaseMs: number) =>
    sql.query<Row & { lane: string }>(statement, [
      lanes.map(({ key }) => key),
      lanes.map(({ room }) => room),
      new Date(now),
      leaseMs,
    ]);
}
