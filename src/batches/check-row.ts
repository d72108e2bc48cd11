/** The checks that need only the row itself. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { AppConfig } from '../config/schema.js';
import { startedId } from '../domain/ids.js';
import { isPayable } from '../domain/names.js';
import { readPhone } from '../domain/phone.js';
import { Problem } from '../domain/problem.js';
import { lookUpOf } from '../domain/sending/name-check.js';
import { SECOND } from '../domain/time.js';
import { inWords } from '../domain/transfer/transfer.js';
import type { Gateway } from '../runtime/gateway.js';
import { capOn } from '../transfers/caps.js';
import { findHolder, matchOf } from '../transfers/lookups.js';
import { isDown, recordLookUp } from '../transfers/outages.js';
import { type Planned, planStart } from '../transfers/planning.js';
import type { Batch, Finding } from './batch.js';
import { AS_TEXT } from './cells.js';
import { type Checked, type Entry, textAt } from './entry.js';
import { requestOf } from './payout.js';

export type Examined = { line: number; entry: Entry; found: Checked; planned?: Planned | undefined };

const FIELD_OF: Record<string, string> = {
  unknown_provider: 'provider',
  provider_disabled: 'provider',
  amount_cap_exceeded: 'amount',
};

function findingsIn({ code, message, extra }: Problem): Finding[] {
  const errors = (extra.errors as Omit<Finding, 'code'>[] | undefined) ?? [{ field: FIELD_OF[code] ?? null, message }];
  return errors.map((error) => ({ code, ...error }));
}

/** A row above the daily cap would wait for ever. */
export function checkFitsInADay(app: AppConfig, { transfer }: Planned): void {
  const cap = capOn(app, transfer, 'per_day');
  if (cap !== undefined && transfer.amount > cap)
    throw new Problem(
      'amount_cap_exceeded',
      `This app's payouts may add up to ${inWords(transfer, cap)} in a UTC day.`,
    );
}

/** For a row that could not be routed: the country that it states, or else the one that all the app's accounts are in. */
function likelyCountry({ setup }: Gateway, { app_id }: Batch, { payout }: Entry): string | undefined {
  const countries = new Set(setup.apps.get(app_id)?.providers.flatMap((id) => setup.accounts.get(id)?.country ?? []));
  return textAt(payout, 'country')?.toUpperCase() ?? (countries.size === 1 ? [...countries][0] : undefined);
}

/** The API would take 712345678 for 0712345678. In a spreadsheet, a number that has lost one digit may have lost more. */
function lostZero({ layout }: Batch, { payout }: Entry, country: string | undefined): Finding[] {
  const typed = textAt(payout, 'phone') ?? '';
  if (!layout.columns || !/^[1-9]\d{6,10}$/.test(typed) || readPhone(typed, country)?.digits === typed) return [];
  if (readPhone(`0${typed}`, country)?.national !== `0${typed}`) return [];
  const message = `has lost its leading zero. ${AS_TEXT}`;
  return [{ code: 'mangled_number', field: 'phone', message }];
}

/** Calls no provider. */
export async function examine(gateway: Gateway, batch: Batch, line: number, entry: Entry): Promise<Examined> {
  try {
    const app = gateway.setup.apps.get(batch.app_id);
    if (!app) throw new Problem('not_found', `The app ${batch.app_id} is no longer in the configuration.`);
    const request = requestOf(batch, line, entry);
    // The plan is not stored, so any id will do.
    const planned = await planStart(gateway, request, {
      app,
      id: startedId(batch.id, `${line}`),
      mayCallProviders: false,
    });
    checkFitsInADay(app, planned);
    const { phone, mode } = planned.transfer;
    const problems = lostZero(batch, entry, planned.other.country);
    return { line, entry, planned, found: { problems, warnings: [], phone: phone ?? undefined, mode } };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    // A cell that already has a problem gets no second one.
    const isNewTo = (known: Finding[]) => (one: Finding) =>
      known.every(({ field }) => field !== one.field && field !== null);
    const zero = lostZero(batch, entry, likelyCountry(gateway, batch, entry));
    const problems = [...zero, ...findingsIn(error).filter(isNewTo(zero))].filter(isNewTo(entry.problems));
    return { line, entry, found: { problems, warnings: [] } };
  }
}

const NAME_PROBLEMS = {
  no_match: 'is not the name of whoever holds this wallet or account.',
  unavailable: 'cannot be compared, as the provider names no holder for this wallet or account.',
};

const NAME_UNCHECKED: Finding = {
  code: 'name_unchecked',
  field: 'name',
  message: 'could not be looked up now. It is checked before the row is paid.',
};

const TURNS_AWAITED = 3;

export const isOfName = ({ code }: Finding): boolean => code === 'name_mismatch' || code === NAME_UNCHECKED.code;

/** Looks up the holder, where the row asks for that. */
export async function checkName(gateway: Gateway, row: Examined, tries = 1): Promise<void> {
  const { planned, found } = row;
  const account = planned?.outlets[0]?.account;
  if (!account || !planned.transfer.details.verify_name) return;
  const { name } = planned.transfer.details;
  // A batch's failed look-ups are counted under their own name, so that they do not hold up live payouts.
  const lookUp = `batch ${lookUpOf(planned.transfer)}`;
  if (isDown(account, lookUp)) return void found.warnings.push(NAME_UNCHECKED);
  try {
    const match = matchOf(name, await findHolder(gateway, account, planned.other, name));
    recordLookUp(account, lookUp, true);
    if (isPayable(match)) return;
    found.problems.push({
      code: 'name_mismatch',
      field: 'name',
      message: NAME_PROBLEMS[match === 'no_match' ? match : 'unavailable'],
    });
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    if (error.code === 'invalid_request')
      return void found.problems.push(...findingsIn(error).map((one) => ({ ...one, code: 'name_mismatch' })));
    if (error.code === 'rate_limited' && tries < TURNS_AWAITED)
      return sleep(SECOND).then(() => checkName(gateway, row, tries + 1));
    recordLookUp(account, lookUp, false);
    found.warnings.push(NAME_UNCHECKED);
  }
}
