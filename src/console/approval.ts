/**
 * The checks before an action that can move money. The operator must prove afresh who they are, and must be a different
 * person from whoever proposed the action.
 */
import { ownProposal } from '../cases/decisions.js';
import { Problem } from '../domain/problem.js';
import { MINUTE } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import { isEmail } from './operators.js';
import { may, type Permission, type Role } from './roles.js';
import { isAuthenticatorCode, spendCode } from './second-factor.js';
import { isLive, type Session } from './sessions.js';

/** For this long, a sign-in at the identity provider counts as fresh proof, in place of a one-time code. */
export const FRESH_FOR = 5 * MINUTE;

type Person = { name: string; role: Role | null; issuer: string | null; emails: string[] };

const addressesOf = ({ name, issuer, emails }: Person) =>
  issuer === null && isEmail(name) ? [name, ...emails] : emails;

const refusal = (message: string) => new Problem('invalid_state', message);

/**
 * Two local operators, or two from one identity provider, are two people unless they share an e-mail address. If they
 * sign in in different ways, both need an address, since nothing else shows that they are not one person.
 */
function checkTwoPeople(proposer: Person, approver: Person): void {
  if (proposer.name === approver.name) throw ownProposal();
  if (addressesOf(proposer).some((address) => addressesOf(approver).includes(address)))
    throw refusal(`You are also ${proposer.name}, who proposed this, so another person must approve it.`);
  if (proposer.issuer === approver.issuer) return;
  const unaddressed = [proposer, approver].find((one) => addressesOf(one).length === 0);
  if (!unaddressed) return;
  const fix = unaddressed.issuer ? 'The identity provider must send one.' : 'Add one with "momogate operators set".';
  throw refusal(
    `You and ${proposer.name} have different kinds of sign-in, and could be one person, as ${unaddressed.name} has no e-mail address. ${fix}`,
  );
}

export const needsFreshSignIn = ({ method, authenticatedAt }: Omit<Session, 'token'>, now: number, live: boolean) =>
  live && method === 'sso' && !(authenticatedAt && now - +authenticatedAt < FRESH_FOR);

export type Approval = {
  session: Session;
  /** The operators who proposed what is approved, with null where an app or a command did. */
  proposers: (string | null)[];
  /** The permission that each proposer must still have. */
  permission: Permission;
  code: string | undefined;
};

/**
 * Throws unless the action may go ahead. The one-time code is checked last, so that a refusal for another reason does
 * not use it up.
 */
export async function checkApproval(gateway: Gateway, { session, proposers, permission, code = '' }: Approval) {
  const { name } = session.operator;
  for (const proposedBy of new Set(proposers.filter((proposer) => proposer !== null))) {
    const people = await gateway.database.query<Person>(
      'select name, role, issuer, emails from operators where name = any($1)',
      [[proposedBy, name]],
    );
    const [proposer, approver] = [proposedBy, name].map((wanted) => people.find((one) => one.name === wanted));
    if (!approver || !proposer?.role || !may(proposer.role, permission))
      throw refusal(`${proposedBy} is no longer an operator who may propose this. Reject it, and propose it afresh.`);
    checkTwoPeople(proposer, approver);
  }
  if (needsFreshSignIn(session, gateway.clock(), isLive(gateway)))
    throw new Problem('unauthorized', 'Confirm that it is you at your identity provider, and then try again.');
  if (session.method !== 'code') return;
  if (!isAuthenticatorCode(code))
    throw new Problem('unauthorized', 'Type the six digits that your authenticator shows.');
  await spendCode(gateway, name, code);
}
