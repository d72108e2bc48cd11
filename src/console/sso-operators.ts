/** Operators who sign in through the identity provider. They are identified by issuer and subject, never by name. */
import { audit } from '../cases/audit.js';
import type { Sql } from '../db/database.js';
import { digest } from '../domain/ids.js';
import { Problem } from '../domain/problem.js';
import type { Gateway } from '../runtime/gateway.js';
import { addEmail, canonicalName, setRole } from './operators.js';
import type { Role } from './roles.js';
import { startSession } from './sessions.js';
import type { Identity } from './sso.js';

type Known = { name: string; role: Role | null };

/** A local operator's name cannot contain a colon, so no name chosen at the identity provider can collide with one. */
const nameFor = ({ label }: Identity) =>
  `sso:${canonicalName(label)
    .replace(/[^a-z0-9._@+-]/g, '_')
    .slice(0, 64)}`;

async function find(sql: Sql, { issuer, subject }: Identity): Promise<Known | undefined> {
  const text = 'select name, role from operators where issuer = $1 and subject = $2 for update';
  return (await sql.query<Known>(text, [issuer, subject]))[0];
}

/**
 * An operator's name never changes, because decisions and the audit log refer to it. If it is taken, a suffix is added.
 */
async function create(sql: Sql, identity: Identity): Promise<Known | undefined> {
  const { issuer, subject } = identity;
  for (const name of [nameFor(identity), `${nameFor(identity)}#${digest(issuer, subject).slice(0, 8)}`]) {
    const text = 'insert into operators (name, issuer, subject) values ($1, $2, $3) on conflict do nothing';
    await sql.query(text, [name, issuer, subject]);
  }
  return find(sql, identity);
}

/**
 * Resolves with a new session's token. The role that the provider gives now also applies to the operator's open
 * sessions.
 */
export async function signInFromProvider(gateway: Gateway, identity: Identity, address: string): Promise<string> {
  const { issuer, subject, email, role, authenticatedAt } = identity;
  const token = await gateway.database.transaction(async (sql) => {
    const known = (await find(sql, identity)) ?? (role ? await create(sql, identity) : undefined);
    const name = known?.name ?? nameFor(identity);
    if (known) await setRole(sql, name, role);
    if (known && email) await addEmail(sql, name, email);
    const started =
      known && role && (await startSession(sql, gateway.clock(), { name, method: 'sso', authenticatedAt }));
    const summary = `From ${address}, with ${role ? `the role ${role}` : 'no role'}. Subject ${subject} at ${issuer}.`;
    await audit(gateway, { actor: name, action: started ? 'signed_in' : 'sign_in_refused', summary }, sql);
    return started;
  });
  if (token) return token;
  throw new Problem(
    'unauthorized',
    'You have no role in this console. Ask whoever runs your identity provider for one.',
  );
}
