/** Finds the transfer that each row is about, within the account and at any date. `r` is a row and `t` a transfer. */
import { openPersonalData, personalDataFor } from '../store/personal-data.js';
import type { Workbench } from './staging.js';

/** A row's amount in minor units. It keeps a fraction where the file is finer than the currency. */
export const THEIR_MINOR = 'r.amount * 10::numeric ^ r.scale';

/** What moved or, where nothing has, what was asked for. */
export const OUR_MINOR = 'coalesce(t.moved, t.amount)';

/** The provider's own time for a transfer lies between these two. We hear of some only after they are made. */
export const EARLIEST = `coalesce(
  t.paid_at,
  case when t.type = 'refund' and t.origin <> 'app' then (select created_at from transfers where id = t.parent_id) end,
  t.sent_at,
  t.created_at)`;
export const LATEST = `coalesce(t.paid_at, t.settled_at, t.closed_at, 'infinity')`;

const LEEWAY = `interval '15 minutes'`;
const BY_AMOUNT = 1000;
const PAGE = 1000;

const byName = ({ rows, links }: Workbench) => `
  with names as materialized (
    select r.n, name.rank, spelling collate "C" as value
    from ${rows} r, unnest(r.id || r.refs) with ordinality name (value, rank),
    unnest(array[name.value, nullif(upper(name.value), name.value), nullif(lower(name.value), name.value)]) spelling
    where spelling is not null
  ), hits as (
    select n, rank, t.id from names join transfers t on t.receipt = names.value and t.account_id = $1
    union
    select n, rank, t.id from names join transfers t on t.provider_reference = names.value and t.account_id = $1
    union
    select n, rank, coalesce(refs.refund_id, refs.transfer_id)
    from names join refs on refs.value = names.value and refs.account_id = $1
  )
  insert into ${links}
  select distinct on (n) n, t.id, rank from hits join ${rows} r using (n) join transfers t on t.id = hits.id
  where not t.provisional
    -- A payer can type an account number again, and that payment has another receipt.
    and not ($2 and rank > 1 and t.receipt is not null and r.kind = 'payment' and r.inward is not distinct from (t.type = 'collection'))
  order by n, rank, (t.type = 'refund') = (r.kind <> 'payment' or r.inward is false) desc, t.id`;

/** Of several rows and transfers that could each be the other, the first goes with the first, and so on. */
const pairedOff = ({ links }: Workbench, candidates: string) => `
  with placed as (
    select n, id, row_number() over (partition by n order by settled = 0, created_at, id) as choice,
      row_number() over (partition by id order by at, n) as turn
    from (${candidates} and not exists (select from ${links} taken where taken.transfer_id = t.id)) candidates
  ), pairs as (
    select distinct on (id) n, id from placed order by id, choice <> turn, turn
  )
  insert into ${links} select distinct on (n) n, id, ${BY_AMOUNT} from pairs order by n, id
  on conflict (n) do update set transfer_id = excluded.transfer_id, rank = excluded.rank`;

/** Money going back under the payment's name is the refund of that payment for the same amount. */
const refundsOfLinkedPayment = ({ rows, links }: Workbench) => `
  select r.n, r.at, t.id, t.settled, t.created_at
  from ${rows} r join ${links} link using (n) join transfers t on t.parent_id = link.transfer_id
  where (r.kind <> 'payment' or r.inward is false) and r.inward is not true
    and t.currency = r.currency and t.amount = ${THEIR_MINOR} and not ($1 and t.receipt is not null)
    and r.until > ${EARLIEST} - ${LEEWAY} and r.at < ${LATEST} + ${LEEWAY}`;

const PHONE_FITS = '(r.phone_hash is null or t.phone_hashes is null or r.phone_hash = any(t.phone_hashes))';

const withoutReceipt = ({ rows, bare }: Workbench) => `
  with file as (select min(at) as first, max(at) as last from ${rows})
  insert into ${bare} select t.id from transfers t, file
  where t.account_id = $1 and t.receipt is null and t.settled > 0
    and t.created_at between file.first - interval '31 days' and file.last + interval '2 days'
    -- One that has its row on another day's statement is taken.
    and not exists (
      select from statement_rows seen
      where seen.transfer_id = t.id and seen.verdict = 'matched' and seen.their_time not between file.first and file.last
    )`;

/** Their numbers are sealed, so each is opened here, and hashed as the file's were. */
async function listWithoutReceipt(bench: Workbench): Promise<void> {
  const { sql, account, bare, disguise } = bench;
  await sql.query(withoutReceipt(bench), [account]);
  for (let after: string | undefined = ''; after !== undefined; ) {
    const page: { id: string; content: string | null }[] = await sql.query(
      `select transfer_id as id, ${personalDataFor('bare.transfer_id')} as content
       from ${bare} bare where transfer_id > $1 order by 1 limit ${PAGE}`,
      [after],
    );
    const hashed = page.flatMap(({ id, content }) => {
      const { phone } = openPersonalData(sql.keyring, id, content);
      return phone ? { transfer_id: id, phone_hashes: disguise.waysToShow(phone) } : [];
    });
    await sql.query(
      `insert into ${bare} select * from json_populate_recordset(null::${bare}, $1)
       on conflict (transfer_id) do update set phone_hashes = excluded.phone_hashes`,
      [JSON.stringify(hashed)],
    );
    after = page[PAGE - 1]?.id;
  }
  await sql.query(`analyze ${bare}`);
}

/**
 * A transfer that was settled without its receipt has only its amount, time and number to be known by. Joining on the
 * hour keeps this from comparing every row with every transfer of the same amount.
 */
const settledWithoutReceipt = ({ rows, links, bare }: Workbench) => `
  with file as (select max(until - at) as span from ${rows}),
  bare as materialized (
    select t.id, t.type, t.currency, t.amount, listed.phone_hashes, t.settled, t.created_at, file.span,
      ${EARLIEST} - ${LEEWAY} as since, ${LATEST} + ${LEEWAY} as before
    from ${bare} listed join transfers t on t.id = listed.transfer_id, file
  ), by_hour as materialized (
    select * from bare, generate_series(date_trunc('hour', since - span, 'UTC'), before, interval '1 hour') each_hour
  )
  select r.n, r.at, t.id, t.settled, t.created_at
  from ${rows} r join by_hour t
    on t.currency = r.currency and t.amount = ${THEIR_MINOR} and t.each_hour = date_trunc('hour', r.at, 'UTC')
  where r.state = 'paid' and r.inward = (t.type = 'collection') and r.until > t.since and r.at < t.before and ${PHONE_FITS}
    and not exists (select from ${links} link where link.n = r.n)`;

export async function link(bench: Workbench, hasReceipts: boolean): Promise<void> {
  const { sql, account, links } = bench;
  await sql.query(byName(bench), [account, hasReceipts]);
  await sql.query(`analyze ${links}`);
  await sql.query(pairedOff(bench, refundsOfLinkedPayment(bench)), [hasReceipts]);
  if (!hasReceipts) return;
  await listWithoutReceipt(bench);
  await sql.query(pairedOff(bench, settledWithoutReceipt(bench)));
}
