/** The people who may sign in to the console. */
import type { Sql } from '../db/database.js';
import { digest } from '../domain/ids.js';
import { invalidField } from '../domain/problem.js';
import { hashPassword, weaknessOf } from './passwords.js';
import type { Role } from './roles.js';

export type Operator = { name: string; role: Role };

/** One spelling for each person, so that "Amina" cannot approve what "amina" proposed. */
export const canonicalName = (name: string): string => name.trim().toLowerCase();

export const isOperatorName = (name: string): boolean => /^[a-z0-9][a-z0-9._@+-]{0,63}$/.test(name);

export const isEmail = (text: string): boolean => /^[^\s@\p{C}]{1,64}@[^\s@\p{C}]{1,190}$/u.test(text);

/**
 * The key under which failed sign-ins for a name are counted. It is hashed, because people sometimes type their
 * password as their name.
 */
export const triesKeyOf = (name: string): string => `name ${digest(name)}`;

/** Creates or replaces a local operator. It ends their sessions, and lifts any bar on signing in under their name. */
export async function saveOperator(sql: Sql, operator: Operator & { password: string }): Promise<void> {
  const { role, password } = operator;
  const name = canonicalName(operator.name);
  if (!isOperatorName(name)) {
    throw invalidField('name', 'must start with a letter or digit, and have at most 64 of a-z, 0-9 and . _ @ + -');
  }
  const weakness = await weaknessOf(password, name);
  if (weakness) throw invalidField('password', weakness);
  await sql.query(
    `with signed_out as (delete from sessions where operator = $1),
       unbarred as (delete from sign_in_tries where key = $4)
     insert into operators (name, role, password_hash) values ($1, $2, $3)
     on conflict (name) do update set role = $2, password_hash = $3`,
    [name, role, await hashPassword(password), triesKeyOf(name)],
  );
}

/** Earlier addresses are kept, so that an operator cannot pass for a second person by changing their address. */
export async function addEmail(sql: Sql, name: string, email: string): Promise<void> {
  await sql.query('update operators set emails = emails || $2::text where name = $1 and $2 <> all(emails)', [
    name,
    canonicalName(email),
  ]);
}

export async function setRole(sql: Sql, name: string, role: Role | null): Promise<void> {
  await sql.query('update operators set role = $2 where name = $1', [name, role]);
}

export type ListedOperator = {
  name: string;
  /** Null if the identity provider no longer gives them a role. */
  role: Role | null;
  created_at: Date;
  emails: string[];
  issuer: string | null;
  subject: string | null;
  second_factor: 'enrolled' | 'invited' | null;
};

export const listOperators = (sql: Sql): Promise<ListedOperator[]> =>
  sql.query(
    `select name, role, created_at, emails, issuer, subject,
       case when enrolment_hash is not null then 'invited' when operator is not null then 'enrolled' end as second_factor
     from operators left join second_factors on operator = name order by name`,
  );

/** Their sessions and their second factor go with them. */
export async function removeOperator(sql: Sql, name: string): Promise<void> {
  await sql.query('delete from operators where name = $1', [name]);
}
