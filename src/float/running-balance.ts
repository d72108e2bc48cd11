/**
 * Checks a statement's running balance without trusting the order of its rows, since exports sort in either direction
 * and shuffle rows within a second.
 * Each row starts at one balance and ends at another. In a sound statement every start equals some other row's end,
 * except for one start (the opening balance) and one end (the closing balance). Any further unmatched start is a
 * "jump": a place where a row is missing or a figure was changed.
 */

/**
 * Common table expressions over `lines` (id, at, n, their_id, amount, balance). They give `ends` (opening, closing), and
 * `jumps`: each line that does not follow from the one before it, with the `gap` between them.
 */
export const RUNNING_BALANCE = `
  ordered as materialized (
    select *, row_number() over (
      order by at, case when (select corr(n, extract(epoch from at)) from lines) < 0 then -n else n end, amount desc
    ) as place from lines
  ), points as (
    select balance - amount as value, 1 as starts, place from ordered
    union all
    select balance, -1, place from ordered
  ), unmatched as materialized (
    select value, sign(sum(starts)) as starts, case
      when sum(starts) > 0 then min(place) filter (where starts > 0) else max(place) filter (where starts < 0) end as place,
      abs(sum(starts)) as times
    from points group by value having sum(starts) <> 0
  ), ranked as materialized (
    select value, starts, place, row_number() over (partition by starts order by place) as rank
    from unmatched, generate_series(1, times)
  ), ends as (
    -- If every start is matched, the balance has come back to where it began.
    select coalesce((select value from ranked where starts > 0 order by rank limit 1), balance - amount) as opening,
      coalesce((select value from ranked where starts < 0 order by rank desc limit 1), balance - amount) as closing,
      at as opens_at
    from ordered where place = 1
  ), jumps as (
    select ordered.*, resumed.value - broken.value as gap
    from ranked resumed join ranked broken on broken.rank = resumed.rank - 1 and broken.starts < 0
    join ordered on ordered.place = resumed.place
    where resumed.starts > 0
  )`;
