import { toMajor } from '../../src/simulator/amounts.js';
import { courseOf } from '../provider.js';
import { type Books, membersOf } from './dossiers.js';

type Entry = { at: Date; line: string };

const MOST_ENTRIES = 60;

const STORED = `
  select at, right(transfer_id, 4) || ' ' || summary as line, n from history where transfer_id = any($1)
  union all
  select received_at, right(transfer_id, 4) || ' Callback, ' || outcome || ', repeated ' || repeats || ' times.', 0
  from callbacks where transfer_id = any($1)
  union all
  select created_at, right(transfer_id, 4) || ' Event ' || sequence || ': ' || type || ', delta ' || delta, 1e15 + sequence
  from events where transfer_id = any($1)
  order by 1, 3`;

/** What was planned for a transfer and its refunds, what the provider did, and what the gateway made of it. */
export async function timelineOf(books: Books, id: string): Promise<string[]> {
  const family = books.families.find((candidate) => membersOf(candidate).some(({ transfer }) => transfer.id === id));
  const ids = family ? membersOf(family).map(({ transfer }) => transfer.id) : [id];
  const entries = await books.cluster.sql<Entry>(STORED, [ids]);
  const sends = entries.filter(({ line }) => line.includes('sending "'));
  for (const { what, at } of books.blows) {
    if (sends.some((send) => Math.abs(at - +send.at) < books.timing.providerTimeout))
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
