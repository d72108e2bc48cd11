/** Operators who come from the identity provider. They are known by issuer and subject, whatever they are called. */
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

/** No local name has a colon, so nobody can take a local operator's by choosing a name at the provider. */
const nameFor = ({ label }: Identity) =>
  `sso:${canonicalName(label)
    .replace(/[^a-z0-9._@+-]/g, '_')
    .slice(0, 64)}`;

async function find(sql: Sql, { issuer, subject }: Identity): Promise<Known | undefined> {
  const text = 'select name, role from operators where issuer = $1 and subject = $2 for update';
  return (await sql.query<Known>(text, [issuer, subject]))[0];
}

/** The name is given once, since decisions and the audit log refer to it. A namesake's gets a suffix. */
async function create(sql: Sql, identity: Identity): Promise<Known | undefined> {
  const { issuer, subject } = identity;
  for (const name of [nameFor(identity), `${nameFor(identity)}#${digest(issuer, subject).slice(0, 8)}`]) {
    const text = 'insert into operators (name, issuer, subject) values ($1, $2, $3) on conflict do nothing';
    await sql.query(text, [name, issuer, subject]);
  }
  return find(sql, identity);
}

/** Resolves with a new session's token. The role is the provider's latest word, in sessions that are open too. */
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
