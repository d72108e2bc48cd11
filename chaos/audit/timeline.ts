import { toMajor } from '../../src/simulator/amounts.js';
import { courseOf } from '../provider.js';
import { ANSWER_HELD_MS } from './blows.js';
import { type Books, membersOf } from './dossiers.js';
import { unsealer } from './unseal.js';

type Entry = { at: Date; line: string };

const MOST_ENTRIES = 60;

const STORED = `
  select at, transfer_id, summary as line, n from history where transfer_id = any($1)
  union all
  select received_at, transfer_id, convert_to('Callback, ' || outcome || ', repeated ' || repeats || ' times.', 'UTF8'), 0
  from callbacks where transfer_id = any($1)
  union all
  select created_at, transfer_id, convert_to('Event ' || sequence || ': ' || type || ', delta ' || delta, 'UTF8'), 1e15 + sequence
  from events where transfer_id = any($1)
  order by 1, 4`;

/** What was planned for a transfer and its refunds, what the provider did, and what the gateway made of it. */
export async function timelineOf(books: Books, id: string): Promise<string[]> {
  const family = books.families.find((candidate) => membersOf(candidate).some(({ transfer }) => transfer.id === id));
  const ids = family ? membersOf(family).map(({ transfer }) => transfer.id) : [id];
  const unseal = unsealer(books.cluster.dataKey);
  const rows = await books.cluster.sql<{ at: Date; line: Buffer; transfer_id: string }>(STORED, [ids]);
  const entries: Entry[] = rows.map(({ at, transfer_id, line }) => ({
    at,
    line: `${transfer_id.slice(-4)} ${unseal(line, `history.summary of ${transfer_id}`)}`,
  }));
  const sends = entries.filter(({ line }) => line.includes('sending "'));
  for (const { what, at } of books.blows) {
    if (sends.some((send) => Math.abs(at - +send.at) <= ANSWER_HELD_MS))
      entries.push({ at: new Date(at), line: `---- ${what}` });
  }
  for (const payment of family?.payments ?? []) {
    const { kind, amount, state, createdAt } = payment;
    const { paidAt } = courseOf(payment);
    entries.push({ at: createdAt, line: `>>>> The provider took a ${kind} of ${toMajor(amount)}, now ${state}.` });
    if (paidAt)
      entries.push({ at: new Date(paidAt), line: `>>>> The provider paid the ${kind} of ${toMajor(amount)}.` });
  }
  const plan = JSON.stringify(family?.order, (name, value) => {
    if (name === 'traits' || name === 'faults') return undefined;
    return typeof value === 'bigint' ? toMajor(value) : name === 'flow' ? value.name : value;
  });
  const lines = entries
    .toSorted((a, b) => +a.at - +b.at)
    .filter(({ line }, index, sorted) => line !== sorted[index - 2]?.line || line !== sorted[index - 1]?.line)
    .slice(0, MOST_ENTRIES);
  return [`Plan: ${plan ?? 'none'}`, ...lines.map(({ at, line }) => `${at.toISOString().slice(11, 23)} ${line}`)];
}
