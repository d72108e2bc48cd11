/**
 * Links each row to the account's transfer that it is about, whatever its date. In the SQL, `r` is a row and `t` a
 * transfer.
 */
import { openPersonalData, personalDataFor } from '../store/personal-data.js';
import type { Workspace } from './staging.js';

/** A row's amount in minor units. It has a fraction if the file has more decimals than the currency. */
export const THEIR_MINOR = 'r.amount * 10::numeric ^ r.scale';

/** The amount that moved or, if none has, the amount requested. */
export const OUR_MINOR = 'coalesce(t.moved, t.amount)';

/**
 * The provider's time for a transfer lies between EARLIEST and LATEST. A refund that was made at the provider reaches
 * us only afterwards, so it can be as old as its payment.
 */
export const EARLIEST = `coalesce(
  t.paid_at,
  case when t.type = 'refund' and t.origin <> 'app' then (select created_at from transfers where id = t.parent_id) end,
  t.sent_at,
  t.created_at)`;
export const LATEST = `coalesce(t.paid_at, t.settled_at, t.closed_at, 'infinity')`;

const LEEWAY = `interval '15 minutes'`;
/** The rank of a link that rests only on amount and time, which is weaker than any link by reference. */
const BY_AMOUNT = 1000;
const PAGE = 1000;

const byName = ({ rows, links }: Workspace) => `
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
    -- A payer can reuse a reference. If the transfer has a different receipt, this row is another payment.
    and not ($2 and rank > 1 and t.receipt is not null and r.kind = 'payment' and r.inward is not distinct from (t.type = 'collection'))
  order by n, rank, (t.type = 'refund') = (r.kind <> 'payment' or r.inward is false) desc, t.id`;

/** If several rows fit several transfers equally well, they are paired in order of time. */
const pairedOff = ({ links }: Workspace, candidates: string) => `
  with placed as (
    select n, id, row_number() over (partition by n order by settled = 0, created_at, id) as choice,
      row_number() over (partition by id order by at, n) as turn
    from (${candidates} and not exists (select from ${links} taken where taken.transfer_id = t.id)) candidates
  ), pairs as (
    select distinct on (id) n, id from placed order by id, choice <> turn, turn
  )
  insert into ${links} select distinct on (n) n, id, ${BY_AMOUNT} from pairs order by n, id
  on conflict (n) do update set transfer_id = excluded.transfer_id, rank = excluded.rank`;

/** An outgoing row that carries a payment's id is linked to that payment's refund of the same amount. */
const refundsOfLinkedPayment = ({ rows, links }: Workspace) => `
  select r.n, r.at, t.id, t.settled, t.created_at
  from ${rows} r join ${links} link using (n) join transfers t on t.parent_id = link.transfer_id
  where (r.kind <> 'payment' or r.inward is false) and r.inward is not true
    and t.currency = r.currency and t.amount = ${THEIR_MINOR} and not ($1 and t.receipt is not null)
    and r.until > ${EARLIEST} - ${LEEWAY} and r.at < ${LATEST} + ${LEEWAY}`;

const PHONE_FITS = '(r.phone_hash is null or t.phone_hashes is null or r.phone_hash = any(t.phone_hashes))';

const withoutReceipt = ({ rows, bare }: Workspace) => `
  with file as (select min(at) as first, max(at) as last from ${rows})
  insert into ${bare} select t.id from transfers t, file
  where t.account_id = $1 and t.receipt is null and t.settled > 0
    and t.created_at between file.first - interval '31 days' and file.last + interval '2 days'
    -- Leave out a transfer that another day's statement has already matched.
    and not exists (
      select from statement_rows seen
      where seen.transfer_id = t.id and seen.verdict = 'matched' and seen.their_time not between file.first and file.last
    )`;

/**
 * Lists the transfers that have no receipt. Their phone numbers are sealed, so SQL cannot compare them: each is opened
 * here, and hashed in the same way as the file's.
 */
async function listWithoutReceipt(workspace: Workspace): Promise<void> {
  const { sql, account, bare, pseudonyms } = workspace;
  await sql.query(withoutReceipt(workspace), [account]);
  for (let after: string | undefined = ''; after !== undefined; ) {
    const page: { id: string; content: Buffer | null }[] = await sql.query(
      `select transfer_id as id, ${personalDataFor('bare.transfer_id')} as content
       from ${bare} bare where transfer_id > $1 order by 1 limit ${PAGE}`,
      [after],
    );
    const hashed = page.flatMap(({ id, content }) => {
      const { phone } = openPersonalData(sql.keyring, id, content);
      return phone ? { transfer_id: id, phone_hashes: pseudonyms.waysToShow(phone) } : [];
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
 * A transfer that was settled without a receipt can be recognised only by its amount, time and phone number. Joining on
 * the hour avoids comparing every row with every transfer of the same amount.
 */
const settledWithoutReceipt = ({ rows, links, bare }: Workspace) => `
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

export async function link(workspace: Workspace, hasReceipts: boolean): Promise<void> {
  const { sql, account, links } = workspace;
  await sql.query(byName(workspace), [account, hasReceipts]);
  await sql.query(`analyze ${links}`);
  await sql.query(pairedOff(workspace, refundsOfLinkedPayment(workspace)), [hasReceipts]);
  if (!hasReceipts) return;
  await listWithoutReceipt(workspace);
  await sql.query(pairedOff(workspace, settledWithoutReceipt(workspace)));
}
