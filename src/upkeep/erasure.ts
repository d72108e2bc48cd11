/** Removes a person's data, and keeps the amounts, the ids and what stops a payment from being made twice. */
import type { Sql } from '../db/database.js';
import { FAILURE_CODES } from '../domain/failure.js';
import { Problem } from '../domain/problem.js';
import { routingOf } from '../domain/transfer/personal-data.js';
import { isOpen, type Status } from '../domain/transfer/status.js';
import type { Transfer } from '../domain/transfer/transfer.js';
import { type TransferView } from '../domain/transfer/view.js';
import type { Gateway } from '../runtime/gateway.js';
import { findPerson, type Person } from './person.js';
import { anyOf, asWord, tracesOf } from './traces.js';

export type Erasure = {
  dry_run: boolean;
  transfers: string[];
  /** How many stored payloads go: those of the transfers, and any other that names the person. */
  callbacks: number;
  exchanges: number;
  /** Payouts and refunds whose reference names the person. It stays, as it is what stops a second payment. */
  references_kept: string[];
};

type Member = {
  id: string;
  root: string;
  status: Status;
  reference: string | null;
  type: string;
  receipt: string | null;
};

const ERASED = '[erased]';

/** A collection goes with its refunds, which copy its phone number. */
const familiesOf = (sql: Sql, ids: string[]) =>
  sql.query<Member>(
    `select member.id, roots.id as root, status, reference, type, receipt
     from (select distinct coalesce(parent_id, id) as id from transfers where id = any($1)) roots,
     lateral (select * from transfers where id = roots.id or parent_id = roots.id) member
     order by created_at, member.id`,
    [ids],
  );

function refuseOpen(transfers: { id: string; status: Status }[]): void {
  const open = transfers.filter(({ status }) => isOpen(status)).map(({ id, status }) => `${id} is ${status}`);
  if (open.length === 0) return;
  throw new Problem('invalid_state', `${open.join(', ')}. An open transfer needs its data: let it end, or cancel it.`);
}

function strip(transfer: Transfer, traces: RegExp): void {
  const { failure, incoming, reference } = transfer;
  transfer.phone = null;
  transfer.paidTo = undefined;
  transfer.details = routingOf(transfer);
  transfer.nextAction = undefined;
  transfer.failure = failure && { ...failure, message: FAILURE_CODES[failure.code] };
  transfer.incoming = incoming && { ...incoming, payer: undefined, mayBe: [] };
  // The payer typed the reference of a payment that nobody here started, and a collection's guards nothing.
  if (incoming || (transfer.type === 'collection' && reference?.match(traces))) transfer.reference = null;
  for (const attempt of transfer.attempts) {
    attempt.decline &&= { ...attempt.decline, message: FAILURE_CODES[attempt.decline.code] };
    attempt.saved = Object.fromEntries(Object.entries(attempt.saved).filter(([, value]) => !value.match(traces)));
  }
}

async function rewriteEvents(sql: Sql, transfer: Transfer): Promise<void> {
  const { reference } = transfer;
  const events = await sql.query<{ id: string; payload: string }>(
    'select id, payload from events where transfer_id = $1',
    [transfer.id],
  );
  for (const { id, payload } of events) {
    const event = JSON.parse(payload) as { data: TransferView };
    const failure = event.data.failure && { ...event.data.failure, message: FAILURE_CODES[event.data.failure.code] };
    const data = { ...event.data, reference, failure, next_action: null };
    await sql.query('update events set payload = $2 where id = $1', [id, JSON.stringify({ ...event, data })]);
  }
}

async function scrubRecords(sql: Sql, now: number, family: Transfer[], traces: string): Promise<void> {
  const ids = family.map(({ id }) => id);
  const scrubbed = (column: string) => `${column} = regexp_replace(${column}, $2, '${ERASED}', 'gi')`;
  await sql.query('update callbacks set call = null where transfer_id = any($1)', [ids]);
  await sql.query(`update history set detail = null, ${scrubbed('summary')} where transfer_id = any($1)`, [
    ids,
    traces,
  ]);
  await sql.query(`update cases set ${scrubbed('summary')}, ${scrubbed('resolution')} where transfer_id = any($1)`, [
    ids,
    traces,
  ]);
  await sql.query(`update decisions set ${scrubbed('reason')} where transfer_id = any($1)`, [ids, traces]);
  for (const transfer of family) await rewriteEvents(sql, transfer);
  await sql.query(
    `insert into erasures select unnest($1::text[]), $2 on conflict (transfer_id) do update set erased_at = excluded.erased_at`,
    [ids, new Date(now)],
  );
}

/** One commit for each family, so that an erasure that is cut short can be run again. */
async function eraseFamily(gateway: Gateway, rootId: string, known: string[]): Promise<void> {
  await gateway.writer.submitWith(
    {
      ids: [rootId],
      decide(draft) {
        const root = draft.edit(rootId);
        const family = [root, ...draft.refundsOf(root).map(({ id }) => draft.edit(id))];
        refuseOpen(family);
        const traces = anyOf([...known, ...family.flatMap(tracesOf)]);
        for (const transfer of family) {
          strip(transfer, new RegExp(traces, 'i'));
          draft.note(transfer, 'note', 'Its personal data was erased.');
        }
        return { family, traces };
      },
    },
    (sql, { family, traces }) => scrubRecords(sql, gateway.clock(), family, traces),
  );
}

/** The person's payloads, with those of no transfer or of another's, such as a list that the provider answered with. */
async function clearPayloads(sql: Sql, ids: string[], mentions: string, dryRun: boolean) {
  const clear = async (table: string, column: string) => {
    const where = `${column} is not null and (transfer_id = any($1) or ${column}::text ~* $2)`;
    const action = dryRun
      ? `select from ${table} where ${where}`
      : `update ${table} set ${column} = null where ${where} returning 1`;
    const [result] = await sql.query<{ count: number }>(`with hit as (${action}) select count(*)::int from hit`, [
      ids,
      mentions,
    ]);
    return result?.count ?? 0;
  };
  return { callbacks: await clear('callbacks', 'call'), exchanges: await clear('history', 'detail') };
}

/** Throws a `Problem`, having changed nothing, while any of the person's transfers is open. */
export async function erase(gateway: Gateway, person: Person, { dryRun = false } = {}): Promise<Erasure> {
  const { database } = gateway;
  const { ids: found, traces } = await findPerson(database, person);
  const members = await familiesOf(database, found);
  if ('transferId' in person && members.length === 0) {
    throw new Problem('not_found', `There is no transfer ${person.transferId}.`);
  }
  refuseOpen(members);

  const ids = members.map(({ id }) => id);
  // A provider's check before a payment has the payer's name and the receipt, and belongs to no transfer.
  const receipts = members.flatMap(({ receipt }) => (receipt ? asWord(receipt) : []));
  const payloads = await clearPayloads(database, ids, anyOf([...traces, ...receipts]), dryRun);
  if (!dryRun) {
    for (const root of new Set(members.map((member) => member.root))) await eraseFamily(gateway, root, traces);
  }
  const namesPerson = new RegExp(anyOf(traces), 'i');
  const kept = members.filter(({ type, reference }) => type !== 'collection' && reference?.match(namesPerson));
  return { dry_run: dryRun, transfers: ids, ...payloads, references_kept: kept.map(({ id }) => id) };
}
