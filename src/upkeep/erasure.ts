/** Removes a person's data, and keeps the amounts, the ids and what stops a payment from being made twice. */
import type { Sql } from '../db/database.js';
import { FAILURE_CODES } from '../domain/failure.js';
import type { Mode } from '../domain/observation.js';
import { Problem } from '../domain/problem.js';
import type { Saved } from '../domain/request.js';
import { DAY, iso } from '../domain/time.js';
import { routingOf } from '../domain/transfer/personal-data.js';
import { isOpen, type Status } from '../domain/transfer/status.js';
import type { Transfer } from '../domain/transfer/transfer.js';
import type { Gateway } from '../runtime/gateway.js';
import { eventColumns, type EventRow, takeWords, unpackPayload } from '../store/events.js';
import { termsIn } from '../store/mentions.js';
import { clearColumns, scrubColumns } from './erase-columns.js';
import { findPerson, type Person } from './person.js';
import { anyOf, asWord, ERASED, tracesOf } from './traces.js';

export type Erasure = {
  dry_run: boolean;
  transfers: string[];
  /** How many stored payloads go: those of the transfers, and any other that names the person. */
  callbacks: number;
  exchanges: number;
  /** Payouts and refunds whose reference names the person. It stays, as it is what stops a second payment. */
  references_kept: string[];
};

type ErasureOptions = {
  dryRun?: boolean | undefined;
  /** Allows erasing transfers that must still be kept. It is called for each beforehand, to audit that. */
  overrideRetention?: ((transferId: string) => Promise<void>) | undefined;
};

type Member = {
  id: string;
  root: string;
  status: Status;
  reference: string | null;
  type: string;
  receipt: string | null;
  mode: Mode;
  ended_at: Date;
};

/** Anti-money-laundering rules commonly ask for this long. It allows for two leap days. */
const FIVE_YEARS = 1827 * DAY;
const MOST_NAMED = 5;

/** A collection goes with its refunds, which copy its phone number. */
const familiesOf = (sql: Sql, ids: string[]) =>
  sql.query<Member>(
    `select member.id, roots.id as root, status, reference, type, receipt, mode,
       greatest(created_at, closed_at, settled_at) as ended_at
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

function keptUntil({ setup }: Gateway, { mode, ended_at }: Member): number {
  const period = setup.config.retain_records ?? (mode === 'live' ? FIVE_YEARS : undefined);
  return period === undefined ? -Infinity : +ended_at + period;
}

function mustBeKept(gateway: Gateway, members: Member[]): Problem {
  const named = members
    .slice(0, MOST_NAMED)
    .map((one) => `${one.id} until ${iso(keptUntil(gateway, one)).slice(0, 10)}`);
  return new Problem(
    'invalid_state',
    `Nothing was erased, as ${members.length} transfer(s) must still be kept (retain_records): ${named.join(', ')}${members.length > MOST_NAMED ? ' and more' : ''}. ` +
      'If the law lets you erase them now, add --override-retention with the reason, which is audited.',
  );
}

function strip(transfer: Transfer, traces: RegExp): void {
  const { failure, incoming, reference } = transfer;
  transfer.phone = null;
  transfer.paidTo = undefined;
  transfer.details = routingOf(transfer);
  transfer.nextAction = undefined;
  transfer.failure = failure && { ...failure, message: FAILURE_CODES[failure.code] };
  transfer.incoming = incoming && { ...incoming, payer: undefined, mayBe: [] };
  // The reference of a payout or refund must stay, as it stops a second payment. A collection's can go, and always
  // does if the payer typed it.
  if (incoming || (transfer.type === 'collection' && reference?.match(traces))) transfer.reference = null;
  const harmless = (saved: Saved) =>
    Object.fromEntries(Object.entries(saved).filter(([, value]) => !value.match(traces)));
  transfer.placements &&= transfer.placements.map((placement) => ({ ...placement, saved: undefined }));
  if (transfer.disagreement?.summary.match(traces))
    transfer.disagreement = { ...transfer.disagreement, summary: ERASED };
  for (const attempt of transfer.attempts) {
    attempt.decline &&= { ...attempt.decline, message: FAILURE_CODES[attempt.decline.code] };
    attempt.saved = harmless(attempt.saved);
  }
}

async function stripEvents(sql: Sql, { id: transferId, reference }: Transfer): Promise<void> {
  const events = await sql.query<EventRow>('select id, payload from events where transfer_id = $1', [transferId]);
  for (const event of events) {
    const blanked = unpackPayload(event);
    takeWords(blanked, reference === null);
    const { payload, sealed } = eventColumns(sql.keyring, event.id, blanked);
    await sql.query('update events set payload = $2, sealed = $3 where id = $1', [event.id, payload, sealed]);
  }
}

async function scrubRecords(sql: Sql, now: number, family: Transfer[], traces: string): Promise<void> {
  const ids = family.map(({ id }) => id);
  await scrubColumns(sql, { ids, terms: [], traces });
  for (const transfer of family) await stripEvents(sql, transfer);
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

/** Throws a `Problem`, having changed nothing, while any of the person's transfers is open or must still be kept. */
export async function erase(gateway: Gateway, person: Person, options: ErasureOptions = {}): Promise<Erasure> {
  const { dryRun = false, overrideRetention } = options;
  const { database } = gateway;
  const { ids: found, terms, traces } = await findPerson(database, person);
  const members = await familiesOf(database, found);
  if ('transferId' in person && members.length === 0) {
    throw new Problem('not_found', `There is no transfer ${person.transferId}.`);
  }
  refuseOpen(members);
  const retained = members.filter((member) => keptUntil(gateway, member) > gateway.clock());
  if (retained.length > 0 && !overrideRetention) throw mustBeKept(gateway, retained);
  if (!dryRun) for (const { id } of retained) await overrideRetention?.(id);

  const ids = members.map(({ id }) => id);
  // A provider's check before a payment has the payer's name and the receipt, and belongs to no transfer.
  const receipts = members.flatMap(({ receipt }) => receipt ?? []);
  const target = {
    ids,
    terms: [...terms, ...receipts.flatMap(termsIn)],
    traces: anyOf([...traces, ...receipts.map(asWord)]),
  };
  const { callbacks = 0, history: exchanges = 0 } = await clearColumns(database, target, dryRun);
  if (!dryRun) {
    for (const root of new Set(members.map((member) => member.root))) await eraseFamily(gateway, root, traces);
  }
  const namesPerson = new RegExp(anyOf(traces), 'i');
  const kept = members.filter(({ type, reference }) => type !== 'collection' && reference?.match(namesPerson));
  return { dry_run: dryRun, transfers: ids, callbacks, exchanges, references_kept: kept.map(({ id }) => id) };
}
