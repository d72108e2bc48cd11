/** Gives each linked row its verdict. It only reads transfers. */
import type { Layout } from '../adapter/statement.js';
import { EARLIEST, LATEST, OUR_MINOR, THEIR_MINOR } from './link.js';
import type { Period } from './period.js';
import { REASONS } from './reasons.js';
import type { Workbench } from './staging.js';

const VERDICT_OF = JSON.stringify(
  Object.fromEntries(Object.entries(REASONS).map(([reason, [verdict]]) => [reason, verdict])),
);

// `role` is what the row is to its transfer: the payment itself, or money going back.
const sideBySide = ({ rows, links }: Workbench) => `
  select r.n, r.at, r.kind, r.inward, r.state, r.id, r.amount, r.currency, ${THEIR_MINOR} as minor,
    r.refunded * 10::numeric ^ r.scale as their_refunded, r.state in ('paid', 'reversed') as moved,
    link.rank, t.id as transfer_id, t.type, t.status, t.currency as our_currency, t.settled, t.refunded, t.reversed,
    t.settled_at, t.disputed, t.awaits_payer, ${OUR_MINOR} as our_minor,
    -- A routed transfer has names at every account that it tried.
    t.account_id = $2 as is_here,
    t.settled + t.reversed > 0 and t.account_id = $2 as booked,
    r.inward <> (t.type = 'collection') as opposite,
    case
      when r.kind = 'reversal' and (t.type <> 'refund' or r.inward) then 'reversal'
      when r.kind = 'refund' and t.type <> 'refund' then case when t.reversed > 0 then 'reversal' else 'refund' end
      when r.inward <> (t.type = 'collection') and (t.reversed > 0 or ($6 and link.rank > 1 and t.receipt is not null)) then 'reversal'
      else 'payment'
    end as role,
    case when r.until > $3 and r.at < $4 then true when t.id is null then false else ${EARLIEST} < $4 and ${LATEST} >= $3 end as in_period
  from ${rows} r left join ${links} link using (n) left join transfers t on t.id = link.transfer_id`;

const WITH_FEES = `
  select *, $5 and kind = 'payment' and inward is false and minor <> first_value(minor) over same_id
    and minor is distinct from our_minor as is_fee
  from side_by_side
  window same_id as (partition by id order by minor = our_minor desc nulls last, inward desc, minor desc, n)`;

// Of a transfer's rows in one role, the one that fits best is judged, and the others are weighed against it.
const RANKED = `
  select *,
    row_number() over (same_role order by moved desc, opposite is true, minor = our_minor desc, rank, at desc, n) as place,
    sum(minor) filter (where moved and currency = our_currency and opposite is not true) over same_role as paid_in_all,
    coalesce(sum(minor) filter (where moved and role = 'payment') over same_transfer, 0) as paid_in_file,
    coalesce(sum(minor) filter (where moved and role = 'reversal') over same_transfer, 0) as undone_in_file
  from with_fees
  window same_transfer as (partition by coalesce(transfer_id, id), is_fee),
    same_role as (partition by coalesce(transfer_id, id), is_fee, role)`;

const REVERSAL = `case
  when not moved then 'unpaid'
  when reversed > 0 and currency = our_currency and minor <= reversed then 'ties'
  when not booked and undone_in_file = paid_in_file then 'ties'
  -- The provider takes disputed money at once, and we book that only once the dispute is lost.
  when disputed then 'ties'
  when reversed > 0 then 'other_reversal'
  else 'undone_there' end`;

// A declined try is no failure while the payer can try again, or if they did so after the statement was cut.
const NOT_MOVED = `case
  when place > 1 then 'unpaid'
  when settled > 0 and is_here then case
    when state = 'pending' and settled_at >= $4 then 'undecided'
    when type = 'collection' and settled_at >= $4::timestamptz + interval '1 minute' and not ($6 and rank = 1) then 'unpaid'
    else 'paid_here' end
  when state = 'pending' then 'undecided'
  when status in ('initiated', 'pending', 'authorised') and is_here then
    case when awaits_payer then 'unpaid' else 'failed_there' end
  else 'ties' end`;

const REFUNDED_IN_PERIOD = `(select coalesce(sum(refund.settled), 0) from transfers refund
  where refund.parent_id = r.transfer_id and refund.settled_at < $4)`;
const REVERSED_IN_PERIOD = `exists (select from events where transfer_id = r.transfer_id and delta < 0 and created_at < $4)`;

const MOVED = `case
  when place > 1 and (paid_in_all is distinct from our_minor or opposite) then 'second_payment'
  when not booked then case
    when (state = 'reversed' or undone_in_file = paid_in_file) and (status in ('failed', 'expired', 'cancelled') or not is_here) then 'ties'
    else 'paid_there' end
  when opposite then 'other_direction'
  when currency <> our_currency or our_minor not in (minor, paid_in_all) then 'other_amount'
  when their_refunded > refunded + reversed then case when their_refunded = minor then 'undone_there' else 'other_refunds' end
  when their_refunded is not null and refunded > their_refunded and their_refunded < ${REFUNDED_IN_PERIOD} then 'other_refunds'
  when state = 'reversed' and status = 'succeeded' and coalesce(their_refunded, 0) = 0 then 'undone_there'
  when $7 and state = 'paid' and status = 'reversed' and undone_in_file = 0 and ${REVERSED_IN_PERIOD} then 'undone_here'
  else 'ties' end`;

const judgeRows = (bench: Workbench) => `
  with side_by_side as (${sideBySide(bench)}), with_fees as (${WITH_FEES}), ranked as (${RANKED}), judged as (
    select *, case
      when is_fee then 'fees'
      when not in_period then 'outside_period'
      when transfer_id is null then case when moved and minor > 0 then 'unknown_row' else 'unpaid' end
      when role = 'refund' then case when moved then 'unknown_refund' else 'unpaid' end
      when role = 'reversal' then ${REVERSAL}
      when not moved then ${NOT_MOVED}
      else ${MOVED} end as reason
    from ranked r offset 0
  )
  insert into statement_rows (import_id, verdict, n, reason, transfer_id, is_reversal, their_id, their_time, their_state,
    their_amount, their_currency, our_status, our_amount, our_currency)
  select $1, $8::jsonb ->> reason, n, reason, transfer_id, role <> 'payment', id, at, state, amount, currency, status,
    our_minor, our_currency
  from judged`;

export function judge(bench: Workbench, period: Period, layout: Layout, hasReceipts: boolean): Promise<unknown> {
  return bench.sql.query(judgeRows(bench), [
    bench.importId,
    bench.account,
    new Date(period.from),
    new Date(period.to),
    layout.fees_share_id ?? false,
    hasReceipts,
    layout.types?.reversal !== undefined,
    VERDICT_OF,
  ]);
}
