import { createHmac, hash, randomBytes } from 'node:crypto';
import { type Sql, storableJson } from '../db/database.js';
import { HOUR } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import { seal, unsealJson } from '../store/sealed.js';
import { NOTICE } from '../store/sealed-columns.js';
import type { Operator } from './operators.js';

/**
 * The result of a form, shown on the next page. A refused form keeps what was typed, so that it can be filled in again.
 */
export type Notice = {
  tone: 'good' | 'warn' | 'bad';
  text: string;
  form?: { action: string; values: Record<string, string> };
};

/**
 * How the operator signed in. `code` means a password and a second factor. An `enrolment` session can only enrol a
 * second factor.
 */
export type Method = 'password' | 'enrolment' | 'code' | 'sso';

export type Session = {
  token: string;
  operator: Operator;
  method: Method;
  /** When the operator last authenticated at the identity provider, if it reported that. */
  authenticatedAt: Date | null;
  csrfToken: string;
  /** The time zone in which this operator's pages show times and days. */
  timeZone: string;
  /** The hash of the last form that was sent: see once.ts. */
  lastForm: string | null;
  notice: Notice | null;
};

export type SignedIn = { name: string; method: Method; passwordHash?: string; authenticatedAt?: Date | undefined };

const LONGEST_SESSION = 12 * HOUR;
const LONGEST_IDLE = HOUR;

export const hashOf = (token: string) => hash('sha256', token);

export const isLive = ({ setup }: Gateway): boolean => setup.config.accounts.some(({ mode }) => mode === 'live');

/** Resolves with the token, or with nothing if the password has been replaced since it was checked. */
export async function startSession(sql: Sql, now: number, signedIn: SignedIn): Promise<string | undefined> {
  const { name, method, passwordHash, authenticatedAt } = signedIn;
  const token = randomBytes(32).toString('base64url');
  await sql.query('delete from sessions where seen_at < $1', [new Date(now - LONGEST_IDLE)]);
  const started = await sql.query(
    `insert into sessions (token_hash, operator, started_at, seen_at, method, authenticated_at)
     select $1, name, $2, $2, $5, $6 from operators where name = $3 and password_hash is not distinct from $4 returning 1`,
    [hashOf(token), new Date(now), name, passwordHash, method, authenticatedAt],
  );
  return started.length > 0 ? token : undefined;
}

/**
 * Besides timing out, a session ends when its way of signing in is no longer allowed: a password alone once an account
 * is live, or an identity provider that has been replaced.
 */
export async function findSession(gateway: Gateway, token: string): Promise<Session | undefined> {
  const now = gateway.clock();
  const [found] = await gateway.database.query<
    Operator & Pick<Session, 'method' | 'authenticatedAt' | 'timeZone' | 'lastForm'> & { notice: string | null }
  >(
    `select name, role, notice, method, authenticated_at as "authenticatedAt", time_zone as "timeZone", form_hash as "lastForm"
     from sessions join operators on name = operator
     where token_hash = $1 and started_at > $2 and seen_at > $3 and role is not null and (issuer is null or issuer = $4)`,
    [hashOf(token), new Date(now - LONGEST_SESSION), new Date(now - LONGEST_IDLE), gateway.setup.config.sso?.issuer],
  );
  if (!found || (found.method === 'password' && isLive(gateway))) return undefined;
  const { name, role, ...rest } = found;
  const notice = unsealJson<Notice>(gateway.database.keyring, NOTICE, { token_hash: hashOf(token) }, found.notice);
  const csrfToken = createHmac('sha256', token).update('forms').digest('base64url');
  return { token, operator: { name, role }, ...rest, notice, csrfToken };
}

/** Keeps the session alive, and replaces the notice for its next page. */
export async function touchSession(
  sql: Sql,
  now: number,
  { token }: Pick<Session, 'token'>,
  notice?: Notice,
): Promise<void> {
  const kept = notice && seal(sql.keyring, NOTICE, { token_hash: hashOf(token) }, storableJson(notice));
  await sql.query('update sessions set seen_at = $2, notice = $3 where token_hash = $1', [
    hashOf(token),
    new Date(now),
    kept,
  ]);
}

export async function endSession(sql: Sql, { token }: Pick<Session, 'token'>): Promise<void> {
  await sql.query('delete from sessions where token_hash = $1', [hashOf(token)]);
}
