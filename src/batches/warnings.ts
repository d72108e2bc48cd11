/** The warnings that concern a batch as a whole. */
import { within } from '../db/within.js';
import { describe, formatMinor, fromMinor } from '../domain/money.js';
import { iso, SECOND } from '../domain/time.js';
import { currencyOf, sumInWords, unitsOf } from '../float/figures.js';
import { readPositions } from '../float/positions.js';
import { readBalances } from '../float/readings.js';
import type { Gateway } from '../runtime/gateway.js';
import { usedToday } from '../store/daily-usage.js';
import { capOn } from '../transfers/caps.js';
import type { Batch, Finding } from './batch.js';
import { UNSTARTED } from './rows.js';
import { sameUploads } from './upload.js';

const BALANCE_AWAITED = 2 * SECOND;

const warning = (code: string, message: string): Finding => ({ code, field: null, message });

async function uploadedBefore({ database }: Gateway, batch: Batch): Promise<Finding[]> {
  const earlier = (await sameUploads(database, batch)).filter(({ n, status }) => +n < +batch.n && status !== 'invalid');
  const one = earlier.find(({ started_at }) => started_at) ?? earlier[0];
  if (!one) return [];
  const when = iso(+one.created_at).slice(0, 10);
  return [warning('uploaded_before', `The same rows were uploaded on ${when} as ${one.id}, which is ${one.status}.`)];
}

// A fee is known only once a payout is paid, so it is reckoned from the wallet's latest.
const NEEDS = `
  select account_id, wallet, sum(amount) as amount, count(*)::int as payouts,
    (select round(coalesce(avg(fee_amount), 0), 2) from (
       select fee_amount from (select * from transfers order by created_at desc limit 5000) t
       where (t.account_id, t.wallet) = (r.account_id, r.wallet) and type = 'payout' and fee_currency = currency limit 200
     ) latest) as fee,
    (select coalesce(sum(amount), 0) from batch_rows o
     where batch_id = any(array(select id from batches where status in ('running', 'paused')))
       and ${UNSTARTED} and (o.account_id, o.wallet) = (r.account_id, r.wallet)) as other_batches
  from batch_rows r where batch_id = $1 and account_id is not null group by 1, 2 order by 1, 2`;

type Need = Record<'account_id' | 'wallet' | 'amount' | 'fee' | 'other_batches', string> & { payouts: number };

async function overFloat(gateway: Gateway, batch: Batch): Promise<Finding[]> {
  const needs = await gateway.database.query<Need>(NEEDS, [batch.id]);
  const accounts = [...gateway.setup.accounts.values()].filter(({ id }) =>
    needs.some((need) => need.account_id === id),
  );
  const reading = Promise.all(accounts.map((account) => readBalances(gateway, account)));
  gateway.inBackground('Reading a balance', reading);
  await within<unknown>(BALANCE_AWAITED, reading, () => undefined);
  const positions = await readPositions(gateway.database, accounts, gateway.clock());
  return needs.flatMap(({ account_id: account, wallet, ...need }) => {
    const { available } = positions.find((one) => one.account === account && one.wallet === wallet) ?? {};
    if (available === undefined) return [];
    const units = (minor: string) => unitsOf(formatMinor(BigInt(minor), currencyOf(wallet)));
    const fees = unitsOf(need.fee) * BigInt(need.payouts);
    const left = available - units(need.other_batches);
    if (units(need.amount) + fees <= left) return [];
    const needed = `${sumInWords(units(need.amount), wallet)}${fees > 0n ? ` and about ${sumInWords(fees, wallet)} in fees` : ''}`;
    const has = `${sumInWords(left, wallet)} after what is in flight and in other batches`;
    return warning('exceeds_float', `It needs ${needed} from ${account}, which has ${has}. Top it up first.`);
  });
}

async function overDailyCap({ database, setup, clock }: Gateway, batch: Batch, currency: string, total: bigint) {
  const app = setup.apps.get(batch.app_id);
  const of = { appId: batch.app_id, type: 'payout', currency } as const;
  const cap = app && capOn(app, of, 'per_day');
  if (cap === undefined) return [];
  const used = await usedToday(database, of, clock());
  if (used + total <= cap) return [];
  const [limit, gone] = [cap, used].map((minor) => describe(fromMinor(minor, currency)));
  const effect = 'Rows past the cap wait for a later day, and other payouts are refused until then.';
  return [warning('exceeds_daily_cap', `The app may pay ${limit} in a UTC day, and ${gone} is used. ${effect}`)];
}

export async function warningsOfWhole(gateway: Gateway, batch: Batch, totals: Map<string, bigint>): Promise<Finding[]> {
  const found = [
    ...batch.layout.warnings,
    ...(await uploadedBefore(gateway, batch)),
    ...(await overFloat(gateway, batch)),
  ];
  for (const [currency, total] of totals) found.push(...(await overDailyCap(gateway, batch, currency, total)));
  return found;
}
