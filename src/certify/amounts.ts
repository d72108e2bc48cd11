/** Whether the amount that moved is the amount that was meant. */
import { exactUnits, fromExactUnits } from '../adapter/amounts.js';
import { describe, type Money, money, sameMoney } from '../domain/money.js';
import type { Session } from './session.js';
import { failed, notTried, passed, type Verdict } from './terms.js';
import type { Trial } from './trial.js';

/** A wrong unit changes an amount tenfold or more, which a fee seldom does. Nine leaves room for a fee on top. */
const WRONG_SCALE = 9n;

export async function readBalances(session: Session): Promise<Money[] | undefined> {
  const { inbox } = session.station;
  inbox.balances = undefined;
  const answer = await session.open('balance', { kind: 'balance' }).balance?.();
  if (answer !== 'by_callback') return answer;
  await session.waitFor(() => inbox.balances !== undefined, session.terms.waitMs);
  return inbox.balances;
}

/**
 * Reads the balance now, and returns a function that gives its change since then. The change is positive if it is in
 * the trial's direction: up for a collection, and down for a payout or refund.
 */
export async function watchBalance(session: Session, trial: Trial): Promise<() => Promise<bigint | undefined>> {
  const { amount, type } = trial.attempt().request;
  const works = session.checks.some(({ id, result }) => id === 'balance' && result === 'passed');
  const read = async () => {
    const balances = works ? await readBalances(session).catch(() => undefined) : undefined;
    const wallets = balances?.filter(({ currency }) => currency === amount.currency);
    return wallets?.length ? wallets.reduce((total, each) => total + exactUnits(each), 0n) : undefined;
  };
  const before = await read();
  return async () => {
    const after = before === undefined ? undefined : await read();
    if (before === undefined || after === undefined) return undefined;
    return type === 'collection' ? after - before : before - after;
  };
}

/** Checks the amount that the provider reports against the amount that we asked for. */
export function statedAmount(trial: Trial): Verdict {
  const { amount } = trial.attempt().request;
  const stated = trial.heard.flatMap(({ observation }) =>
    observation.kind === 'succeeded' && observation.amount !== 'not_reported' ? observation.amount : [],
  );
  const other = stated.find((each) => !sameMoney(each, amount));
  if (other) return failed(`${describe(amount)} was asked for, and the provider states ${describe(other)}.`);
  return stated.length > 0
    ? passed(`The provider states ${describe(amount)}.`)
    : notTried('The provider states no amount.');
}

/**
 * Checks the change in the balance. A provider that uses another unit still echoes our figure, so only the balance or a
 * person can reveal a wrong unit.
 */
export function balanceMoved(trial: Trial, moved: bigint | undefined): Verdict {
  if (moved === undefined) return notTried('There is no balance to show the scale of amounts.');
  if (moved === 0n) return notTried('The balance did not move, so it does not show the scale of amounts.');
  const { amount, type } = trial.attempt().request;
  const fee = trial.heard.map(({ observation }) => observation.kind === 'succeeded' && observation.fee).find(Boolean);
  const meant = exactUnits(amount);
  const charged = fee && fee.currency === amount.currency ? exactUnits(fee) : 0n;
  const figure = describe(fromExactUnits(moved, amount.currency));
  const said = `${describe(amount)} moved the balance by ${figure}`;
  const withFee = type === 'collection' ? meant - charged : meant + charged;
  if (charged > 0n && moved === withFee) return passed(`${said}, with its fee.`);
  const isWithinDouble = moved * 2n > meant && moved < meant * 2n;
  if (isWithinDouble) return passed(`${said}.`);
  const isFarOff = moved >= meant * WRONG_SCALE || moved * WRONG_SCALE <= meant;
  if (moved > 0n && isFarOff)
    return failed(`${said}: the provider has another amount scale, unless a large fee or other payments explain it.`);
  return notTried(`${said}, which fees or other payments could explain.`);
}

export async function amountSeen(session: Session, amount: Money): Promise<Verdict> {
  let question = `How many ${amount.currency} did the phone, page or dashboard show? (Enter if you did not see)`;
  for (let tries = 0; tries < 3; tries++) {
    const typed = (await session.person.ask(question))?.trim();
    if (!typed) break;
    // "1.000" and "1,000" mean a thousand in some countries and one in others, so neither is guessed at.
    if (/^\d{1,13}(\.\d{1,2})?$/.test(typed) || typed === describe(amount).slice(4)) {
      const seen = money(typed, amount.currency);
      return sameMoney(seen, amount)
        ? passed(`You saw ${describe(seen)}.`)
        : failed(
            `${describe(amount)} was meant, and you saw ${describe(seen)}: the provider has another amount scale.`,
          );
    }
    question = 'Type it with digits and a decimal point only, such as 1500 or 12.50:';
  }
  return notTried('Nobody said which amount they saw.');
}
