/** The unlisted codes that have been met, for the command, the console and the metrics. */
import type { Meaning } from '../config/codes.js';
import type { Gateway } from '../runtime/gateway.js';
import { isPaymentStatus, PLACES, type Place, takesMeaning } from './places.js';
import { isStillOpen } from './waits.js';

type Seen = { place: Place; count: number; sample: string; transfer_id: string | null };

type Row = { provider: string; code: string; count: number; waiting: number; first_seen: Date; last_seen: Date };

export type UnlistedCode = Row & {
  meaning: Meaning | null;
  seen_in: (Seen & { explanation: string })[];
  /** The line to paste under `codes`. It is null if the code already has a meaning, or if no meaning would apply. */
  yaml: string | null;
};

const LIST = `
  select account_id as provider, code, sum(count)::float8 as count, min(first_seen) as first_seen, max(last_seen) as last_seen,
    (select count(distinct w.transfer_id)::int from unlisted_waits w
     where (w.account_id, w.code) = (u.account_id, u.code) and ${isStillOpen('w.transfer_id')}) as waiting,
    json_agg(json_build_object('place', place, 'count', count, 'sample', sample, 'transfer_id', transfer_id) order by place) as seen
  from unlisted_codes u where $1::text is null or account_id = $1
  group by account_id, code order by account_id, waiting desc, count desc, code`;

/** Neither suggestion has `confirmed: true`, so a line pasted unchanged never tells the app that it may pay again. */
function lineFor(code: string, places: Place[]): string | null {
  if (code.startsWith('(') || !places.some(takesMeaning)) return null;
  const choices = ['pending', '{ failure: declined_by_provider }'];
  const isStatus = places.some(isPaymentStatus);
  return `${JSON.stringify(code)}: ${(isStatus ? choices : choices.toReversed()).join('   # or ')}`;
}

export async function listCodes({ database, setup }: Gateway, account?: string): Promise<UnlistedCode[]> {
  const rows = await database.query<Row & { seen: Seen[] }>(LIST, [account]);
  return rows.map(({ seen, ...row }) => {
    const meaning = setup.accounts.get(row.provider)?.meaningOf(row.code) ?? null;
    const seen_in = seen.map((one) => ({ ...one, explanation: PLACES[one.place] }));
    const places = seen.map(({ place }) => place);
    return { ...row, meaning, seen_in, yaml: meaning ? null : lineFor(row.code, places) };
  });
}

export function meaningInWords({ meaning }: UnlistedCode): string {
  if (meaning === null || meaning === 'pending') return meaning ?? 'none';
  return `${meaning.failure}, ${meaning.confirmed ? 'confirmed' : 'unconfirmed'}`;
}

/** The block to paste into the file of each account that has a code without a meaning. */
export function blocksToPaste(codes: UnlistedCode[]): string[] {
  const open = codes.filter(({ yaml }) => yaml);
  return [...new Set(open.map(({ provider }) => provider))].map((account) => {
    const lines = open.filter(({ provider }) => provider === account).map(({ yaml }) => `  ${yaml}`);
    return [`# providers/${account}.yaml`, 'codes:', ...lines].join('\n');
  });
}

export const HOW_TO_MAP =
  'Ask the provider what each code means, add it to the file, and reload. Add "confirmed: true" to a failure only if the provider says that it is final and that no money moved.';
