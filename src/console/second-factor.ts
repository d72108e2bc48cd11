/**
 * A local operator's authenticator (TOTP) and recovery codes. Enrolling needs a code that only the command line issues,
 * so that someone who has stolen a password cannot enrol their own phone.
 */
import { Secret, TOTP } from 'otpauth';
import { audit } from '../cases/audit.js';
import type { Sql } from '../db/database.js';
import { digest } from '../domain/ids.js';
import { Problem } from '../domain/problem.js';
import { DAY, SECOND } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import { secondFactorContext } from '../store/reseal.js';

export const ENROLMENT_DAYS = 3;
const STEP = 30 * SECOND;
const RECOVERY_CODES = 10;
/**
 * This counts consecutive wrong codes, and time does not reset it. Otherwise a patient attacker would eventually guess
 * one.
 */
const MOST_WRONG_CODES = 10;

const plain = (code: string) => code.replace(/[\s-]/g, '').toUpperCase();
const hashOf = (code: string) => digest('code', plain(code));

/** 80 random bits, which is too many to find from the hash. */
const randomCode = (): string => new Secret({ size: 10 }).base32.replace(/(.{4})(?!$)/g, '$1-');

export const isAuthenticatorCode = (code: string): boolean => /^\d{6}$/.test(plain(code));

/** The time step that the code belongs to, allowing one either way for a phone's clock. */
function stepOf(secret: string, code: string, now: number): number | undefined {
  if (!isAuthenticatorCode(code)) return undefined;
  const delta = new TOTP({ secret }).validate({ token: plain(code), timestamp: now, window: 1 });
  return delta === null ? undefined : Math.floor(now / STEP) + delta;
}

/** Drops any factor that the operator has, ends their sessions, and resolves with the code to enrol with. */
export async function invite(sql: Sql, now: number, name: string): Promise<string> {
  const code = randomCode();
  await sql.query('delete from second_factors where operator = $1', [name]);
  await sql.query('delete from sessions where operator = $1', [name]);
  await sql.query('insert into second_factors (operator, enrolment_hash, enrol_by) values ($1, $2, $3)', [
    name,
    hashOf(code),
    new Date(now + ENROLMENT_DAYS * DAY),
  ]);
  return code;
}

/**
 * Each use of the enrolment code makes a new secret, so that anyone who used the code earlier does not know the
 * enrolled one.
 */
export async function beginEnrolment(
  { database, clock, setup }: Gateway,
  name: string,
  code: string,
): Promise<boolean> {
  const begun = await database.query(
    `with begun as (
       update second_factors set sealed_secret = $4 where operator = $1 and enrolment_hash = $2 and enrol_by > $3
       returning operator),
     signed_out as (delete from sessions where operator in (select operator from begun))
     select from begun`,
    [name, hashOf(code), new Date(clock()), setup.keyring.seal(new Secret().base32, secondFactorContext(name))],
  );
  return begun.length > 0;
}

export type Enrolment = { secret: string; uri: string; sealed: Buffer };

export async function enrolmentOf({ database, setup }: Gateway, name: string): Promise<Enrolment | undefined> {
  const [row] = await database.query<{ sealed: Buffer | null }>(
    'select sealed_secret as sealed from second_factors where operator = $1 and enrolment_hash is not null',
    [name],
  );
  if (!row?.sealed) return undefined;
  const secret = setup.keyring.open(row.sealed, secondFactorContext(name));
  const label = `${name} at ${new URL(setup.config.public_url).hostname}`;
  return { secret, uri: new TOTP({ issuer: 'momogate', label, secret }).toString(), sealed: row.sealed };
}

/** Resolves with the recovery codes, or with nothing if the code is not the new authenticator's. */
export async function finishEnrolment(gateway: Gateway, name: string, enrolment: Enrolment, code: string) {
  const step = stepOf(enrolment.secret, code, gateway.clock());
  if (step === undefined) return undefined;
  const codes = Array.from({ length: RECOVERY_CODES }, randomCode);
  return gateway.database.transaction(async (sql) => {
    const enrolled = await sql.query(
      `update second_factors set enrolment_hash = null, enrol_by = null, last_step = $3, recovery_hashes = $4
       where operator = $1 and sealed_secret = $2 and enrolment_hash is not null returning 1`,
      [name, enrolment.sealed, step, codes.map(hashOf)],
    );
    if (enrolled.length === 0) return undefined;
    await sql.query(`update sessions set method = 'code' where operator = $1 and method = 'enrolment'`, [name]);
    await audit(gateway, { actor: name, action: 'operator_changed', summary: 'Enrolled an authenticator.' }, sql);
    return codes;
  });
}

/** Only someone with the password or a session gets this far, so every refusal is audited. */
async function refuse(gateway: Gateway, name: string, summary: string, message: string): Promise<never> {
  await audit(gateway, { actor: name, action: 'code_refused', summary });
  throw new Problem('unauthorized', message);
}

/**
 * Accepts a code from the operator's authenticator, or throws. The code must be newer than the last accepted one, so
 * each works only once.
 */
export async function spendCode(gateway: Gateway, name: string, code: string): Promise<void> {
  const { database, clock, setup } = gateway;
  // A try is counted before it is checked, so that tries made at the same moment cannot outrun the limit.
  const [factor] = await database.query<{ sealed: Buffer; tries: number }>(
    `update second_factors set tries = tries + 1 where operator = $1 and enrolment_hash is null
     returning sealed_secret as sealed, tries`,
    [name],
  );
  if (!factor) throw new Problem('unauthorized', 'You have no authenticator. Sign in again.');
  if (factor.tries > MOST_WRONG_CODES) {
    const message = 'After too many wrong codes, your authenticator is locked. Sign in with a recovery code.';
    return refuse(gateway, name, 'The authenticator is locked.', message);
  }
  const step = stepOf(setup.keyring.open(factor.sealed, secondFactorContext(name)), code, clock());
  if (step === undefined)
    return refuse(gateway, name, 'A wrong code.', "The code is wrong. Check your phone's clock, and try the next one.");
  const spent = await database.query(
    'update second_factors set last_step = $2, tries = 0 where operator = $1 and last_step < $2 returning 1',
    [name, step],
  );
  if (spent.length === 0)
    return refuse(gateway, name, 'A code that had been used.', 'That code has been used. Wait for the next one.');
}

/** Uses up a recovery code, which also unlocks the authenticator. Resolves with how many codes are left. */
export async function spendRecoveryCode(gateway: Gateway, name: string, code: string): Promise<number> {
  const [spent] = await gateway.database.query<{ remaining: number }>(
    `update second_factors set recovery_hashes = array_remove(recovery_hashes, $2), tries = 0
     where operator = $1 and $2 = any(recovery_hashes) returning cardinality(recovery_hashes) as remaining`,
    [name, hashOf(code)],
  );
  return spent?.remaining ?? refuse(gateway, name, 'A wrong recovery code.', 'The code is wrong, or has been used.');
}
