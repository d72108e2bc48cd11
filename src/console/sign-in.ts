import { createHmac } from 'node:crypto';
import { audit } from '../cases/audit.js';
import type { Sql } from '../db/database.js';
import { digest } from '../domain/ids.js';
import { Problem } from '../domain/problem.js';
import { MINUTE } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import { canonicalName, isOperatorName, triesKeyOf } from './operators.js';
import { passwordMatches, weaknessOf } from './passwords.js';
import { beginEnrolment, isAuthenticatorCode, spendCode, spendRecoveryCode } from './second-factor.js';
import { isLive, type Method, startSession, touchSession } from './sessions.js';

const WINDOW = 15 * MINUTE;
const TRIES_FOR_A_NAME = 5;
const TRIES_FOR_AN_ADDRESS = 30;

type Count = { tries: number; until: Date };

/** A try is counted before the password is checked, so that tries made at the same moment cannot outrun the limit. */
async function countTry(sql: Sql, now: number, key: string): Promise<Count> {
  const [count] = await sql.query<Count>(
    `insert into sign_in_tries as t (key, tries, until) values ($1, 1, $2)
     on conflict (key) do update set tries = t.tries + 1 returning tries, until`,
    [key, new Date(now + WINDOW)],
  );
  return count ?? { tries: Infinity, until: new Date(now + WINDOW) };
}

const barred = ({ until }: Count, now: number) =>
  new Problem('rate_limited', `Too many wrong tries. Try again in ${Math.ceil((+until - now) / MINUTE)} min.`);

/**
 * A browser keeps this to show that it has signed in with this password before. It only exempts the browser from other
 * people's failed tries, and grants no access.
 */
const browserProof = (passwordHash: string) => createHmac('sha256', passwordHash).update('browser').digest('base64url');

/** `proof` is the one that this browser was given for the name, if any. */
export type SignInTry = { name: string; password: string; code: string; address: string; proof: string | undefined };

type Known = { name: string; hash: string; hasFactor: boolean; isInvited: boolean };

const KNOWN = `
  select name, password_hash as hash, operator is not null as "hasFactor", enrolment_hash is not null as "isInvited"
  from operators left join second_factors on operator = name where name = $1 and issuer is null`;

const refusal = (message: string) => new Problem('unauthorized', message);

async function checkEnrolmentCode(gateway: Gateway, { name }: Known, { password, code }: SignInTry): Promise<void> {
  // A stored password may never have been checked for strength, and only a sign-in has its text to check.
  if (await weaknessOf(password, name))
    throw refusal('Your password is too easy to guess. Ask for a new one: "momogate operators reset-password".');
  if (await beginEnrolment(gateway, name, code)) return;
  const summary = 'The right password, without a valid enrolment code.';
  await audit(gateway, { actor: name, action: 'sign_in_refused', summary });
  throw refusal(
    `You need a second factor. Under Code, type the enrolment code that "momogate operators enrol ${name}" prints.`,
  );
}

/** Checks the second factor of an operator whose password was right. Throws if they need a code and it is wrong. */
async function checkCode(gateway: Gateway, known: Known, typed: SignInTry): Promise<{ method: Method; note?: string }> {
  const { code } = typed;
  if (!known.hasFactor && !isLive(gateway)) return { method: 'password' };
  if (!known.hasFactor || known.isInvited) {
    await checkEnrolmentCode(gateway, known, typed);
    return { method: 'enrolment', note: 'With an enrolment code.' };
  }
  if (!code.trim()) throw refusal('Type the code from your authenticator too, or a recovery code.');
  if (isAuthenticatorCode(code)) {
    await spendCode(gateway, known.name, code);
    return { method: 'code' };
  }
  const remaining = await spendRecoveryCode(gateway, known.name, code);
  return { method: 'code', note: `A recovery code was used, which leaves ${remaining}.` };
}

/**
 * Resolves with a new session's token. The limits are kept in the database, so they hold across instances. A browser
 * that has signed in before has tries of its own, so that nobody else's wrong passwords can lock an operator out.
 */
export async function signIn(gateway: Gateway, typed: SignInTry): Promise<{ token: string; proof: string }> {
  const { database: sql } = gateway;
  const { password, address } = typed;
  const now = gateway.clock();
  const name = isOperatorName(canonicalName(typed.name)) ? canonicalName(typed.name) : '';
  const [known] = await sql.query<Known>(KNOWN, [name]);
  const proof = browserProof(known?.hash ?? '');
  // Comparing digests keeps the response time from revealing anything about the proof.
  const isKnownBrowser = known !== undefined && digest(typed.proof ?? '') === digest(proof);
  const addressKey = `address ${address}`;
  const nameKey = isKnownBrowser ? `browser ${digest(proof)}` : triesKeyOf(name);

  await sql.query('delete from sign_in_tries where until <= $1', [new Date(now)]);
  const fromAddress = await countTry(sql, now, addressKey);
  if (fromAddress.tries > TRIES_FOR_AN_ADDRESS && !isKnownBrowser) throw barred(fromAddress, now);
  const forName = await countTry(sql, now, nameKey);
  if (known && forName.tries === TRIES_FOR_A_NAME + 1) {
    const summary = `Too many wrong tries; the last try came from ${address}.`;
    await audit(gateway, { actor: name, action: 'sign_in_barred', summary });
  }
  if (forName.tries > TRIES_FOR_A_NAME) throw barred(forName, now);

  const wrong = refusal('The name or the password is wrong.');
  if (!(await passwordMatches(password, known?.hash)) || !known) throw wrong;
  const { method, note } = await checkCode(gateway, known, typed);
  const token = await startSession(sql, now, { name, method, passwordHash: known.hash });
  if (!token) throw wrong;
  if (note && method === 'code') await touchSession(sql, now, { token }, { tone: 'good', text: note });
  await sql.query('delete from sign_in_tries where key = $1', [nameKey]);
  await sql.query('update sign_in_tries set tries = tries - 1 where key = $1', [addressKey]);
  await audit(gateway, { actor: name, action: 'signed_in', summary: `From ${address}.${note ? ` ${note}` : ''}` });
  return { token, proof };
}
