import { type Sql, type Statement, unseen } from '../db/database.js';
import { linkedByFunding } from '../domain/funding/follow-funding.js';
import type { Ref } from '../domain/observation.js';
import { usageKey, type UsageOf } from '../domain/settlement/daily-usage.js';
import { refKey, type Snapshot } from '../domain/transfer/draft.js';
import type { Transfer } from '../domain/transfer/transfer.js';
import { fromRow, TRANSFER_COLUMNS, type TransferRow } from './rows.js';

/** What must be loaded for a decision. A collection and its refunds (a family) are always loaded together. */
export type Needs = {
  ids?: string[];
  refs?: (Ref & { account: string })[];
  /** Loads the payouts or refunds that share this one's reference. */
  namesakesOf?: Pick<Transfer, 'appId' | 'type' | 'reference'> | undefined;
  callbackId?: string;
  /** Loads what the app has used of its daily cap. */
  usageOf?: UsageOf | undefined;
};

export type Loaded = Snapshot & { versions: Map<string, number>; storedCallbacks: Set<string> };

// One statement, so that a collection and its refunds come from one moment.
// `offset 0` keeps each look-up on its index, where a join might read the table. A reference's app is compared
// afterwards, because on a table with no statistics, as after a restore, the planner would read all of the app's transfers.
const LOAD: Statement = {
  name: 'load',
  text: `
    with owners as (
      select wanted.n, found.transfer_id
      from unnest(${unseen(2, 'text[]')}, ${unseen(3, 'text[]')}, ${unseen(4, 'text[]')}) with ordinality wanted (account_id, kind, value, n),
      lateral (
        select transfer_id from refs
        where value = wanted.value collate "C" and account_id = wanted.account_id collate "C" and kind = wanted.kind collate "C"
        offset 0
      ) found
    ), roots (id) as (
      select transfer_id from owners
      union
      select found.id from unnest(${unseen(1, 'text[]')}) wanted (id),
      lateral (select coalesce(parent_id, id) id from transfers where id = wanted.id offset 0) found
      union
      select found.id from unnest(${unseen(5, 'text[]')}, ${unseen(6, 'text[]')}, ${unseen(7, 'text[]')}) wanted (app_id, type, reference),
      lateral (
        select coalesce(parent_id, id) id, app_id from transfers where reference = wanted.reference and type = wanted.type offset 0
      ) found where found.app_id = wanted.app_id
    ), families as (
      select member.* from roots,
      lateral (select * from transfers where id = roots.id union all select * from transfers where parent_id = roots.id offset 0) member
    )
    select ${TRANSFER_COLUMNS}, extras.*
    from families transfers full join (
      select
        (select coalesce(json_agg(json_build_array(n, transfer_id)), '[]') from owners) owners,
        (select json_agg(replace(found.id::text, '-', '')) from unnest(${unseen(8, 'uuid[]')}) wanted (id),
         lateral (select id from callbacks where id = wanted.id offset 0) found) callbacks,
        (select json_object_agg(key, total::text) from daily_usage where key = any(${unseen(9, 'text[]')})) usage
    ) extras on false`,
};

type Extras = {
  owners: [position: number, rootId: string][] | null;
  callbacks: string[] | null;
  usage: Record<string, string> | null;
};

/** If a loaded transfer is linked to others by funding, everything is read again with those, as one snapshot. */
export async function load(sql: Sql, needs: Needs[], now: number): Promise<Loaded> {
  const loaded = await loadOnce(sql, needs, now);
  const asked = new Set(needs.flatMap(({ ids }) => ids ?? []));
  const ids = [...loaded.transfers.values()]
    .flatMap(linkedByFunding)
    .filter((id) => !loaded.transfers.has(id) && !asked.has(id));
  return ids.length === 0 ? loaded : load(sql, [...needs, { ids }], now);
}

async function loadOnce(sql: Sql, needs: Needs[], now: number): Promise<Loaded> {
  const refs = needs.flatMap((need) => need.refs ?? []);
  const named = needs.flatMap(({ namesakesOf }) =>
    namesakesOf?.reference && namesakesOf.type !== 'collection' ? namesakesOf : [],
  );
  const rows = await sql.query<TransferRow & Extras>(LOAD, [
    needs.flatMap(({ ids }) => ids ?? []),
    refs.map(({ account }) => account),
    refs.map(({ kind }) => kind),
    refs.map(({ value }) => value),
    named.map(({ appId }) => appId),
    named.map(({ type }) => type),
    named.map(({ reference }) => reference),
    needs.flatMap(({ callbackId }) => callbackId ?? []),
    needs.flatMap(({ usageOf }) => (usageOf ? usageKey(usageOf, now) : [])),
  ]);
  const extras = rows.find(({ owners }) => owners !== null);
  const loaded: Loaded = {
    transfers: new Map(),
    refundIds: new Map(),
    owners: new Map(),
    usage: new Map(Object.entries(extras?.usage ?? {}).map(([key, total]) => [key, BigInt(total)])),
    versions: new Map(),
    storedCallbacks: new Set(extras?.callbacks),
  };
  for (const [position, rootId] of extras?.owners ?? []) {
    const ref = refs[position - 1];
    if (ref) loaded.owners.set(refKey(ref.account, ref), rootId);
  }
  for (const row of rows) {
    if (row === extras) continue;
    remember(loaded, fromRow(sql.keyring, row));
    loaded.versions.set(row.id, row.version);
  }
  return loaded;
}

export function remember({ transfers, refundIds }: Snapshot, transfer: Transfer): void {
  const { id, parentId } = transfer;
  if (parentId && !transfers.has(id)) refundIds.set(parentId, [...(refundIds.get(parentId) ?? []), id]);
  transfers.set(id, transfer);
}
