/** One call to the provider: sends the request with its credentials, and judges whether the reply is usable. */
import { basic, type HttpReply, isInconclusive, SECOND, type TokenSource } from '../../src/adapter/index.js';
import { compileCondition } from './conditions.js';
import type { Scope, Variables } from './expressions.js';
import { Place } from './mistakes.js';
import { type Auth, compileRequest, compileTable, FIELDS, type Shared, SIGNING } from './requests.js';
import type { AuthSpec, CallSpec } from './schema.js';
import { compileSelector, compileUnwrap, textAt } from './selectors.js';
import { compileTree, type Leaf } from './templates.js';
import { accountScope, accountVariables, openingScope, replyMessage, replyScope, type Session } from './variables.js';

export type Call = {
  /** The variables in the URL and the body, which must be the same in a resend. */
  contentUses: string[];
  uses: string[];
  /** Every value that the call sends, including those that `auth` adds. */
  leaves: Leaf[];
  send(session: Session, variables: Variables, options: { readOnly: boolean }): Promise<HttpReply>;
  /** Fetches a link from the reply, with the same headers and credentials. */
  follow(session: Session, variables: Variables, link: string): Promise<HttpReply>;
  /** Replaces the reply's body with the message that `unwrap` finds inside it. `send` and `follow` do this already. */
  opened(reply: HttpReply, session: Session): HttpReply;
  accepts(reply: HttpReply, session: Session): boolean;
};

export function compileAuth(spec: AuthSpec, place: Place, shared: Omit<Shared, 'auth'>): Auth {
  const scope = { ...accountScope(shared.declared), ...(spec.login && { token: 'string' }) };
  const headers = compileTable(spec.headers, place.at('headers'), { ...scope, ...SIGNING });
  const pair = spec.basic && compileTable(spec.basic, place.at('basic'), accountScope(shared.declared));
  if (spec.basic && spec.login?.header.toLowerCase() === 'authorization')
    place.at('basic').report('Both basic and login set Authorization. Move basic into login.');
  return {
    headers: {
      ...headers,
      render(variables) {
        const { user = '', password = '' } = pair?.render(variables) ?? {};
        return { ...(pair && { authorization: basic(user, password) }), ...headers.render(variables) };
      },
    },
    query: compileTable(spec.query, place.at('query'), { ...scope, ...FIELDS }),
    body: spec.body && compileTree(spec.body, place.at('body'), { ...scope, ...FIELDS }, 'json'),
    token: spec.login && compileLogin(spec.login, place.at('login'), shared),
  };
}

const opening = (reply: HttpReply, session: Session) => ({
  ...accountVariables(session),
  ...replyMessage(reply, session),
});

function compileLogin(spec: NonNullable<AuthSpec['login']>, place: Place, shared: Omit<Shared, 'auth'>) {
  const { declared } = shared;
  const auth = compileAuth({ basic: spec.basic }, place, shared);
  const request = compileRequest(spec, place, accountScope(declared), { ...shared, auth });
  const token = compileSelector([spec.token], place.at('token'), { scope: openingScope(declared) });
  const dead = compileCondition(spec.dead, place.at('dead'), replyScope(declared));
  return (session: Session): TokenSource => ({
    name: place.path.join('.'),
    header: spec.header.toLowerCase(),
    scheme: spec.scheme,
    minAgeMs: spec.renew_after,
    isDead: dead && ((reply) => reply.status < 500 && dead.holds(replyMessage(reply, session)) === true),
    async load(http) {
      const reply = await http({ ...request.build(session, {}), readOnly: true });
      const { status, json } = reply;
      const value = status < 300 ? token.find(opening(reply, session), json).value : undefined;
      if (!value) throw new Error(`The log-in got HTTP ${status} and no ${spec.token}. Check the credentials.`);
      return { value, expiresInMs: Number(textAt(json, spec.expires_in)) * SECOND || spec.lasts };
    },
  });
}

export function compileCall(spec: CallSpec, place: Place, given: Scope, shared: Shared): Call {
  const { declared } = shared;
  const own = { ...shared, auth: spec.auth ? compileAuth(spec.auth, place.at('auth'), shared) : shared.auth };
  const scope = { ...accountScope(declared), ...given };
  const { build, replyFormat, ...sent } = compileRequest(spec, place, scope, own);
  const accepted = compileCondition(spec.accepted, place.at('accepted'), replyScope(declared));
  const unwrap = compileUnwrap(spec.unwrap, place.at('unwrap'), openingScope(declared));
  const opened: Call['opened'] = (reply, session) =>
    unwrap ? { ...reply, json: unwrap.open(opening(reply, session)) } : reply;
  let linked: ReturnType<typeof compileRequest> | undefined;
  return {
    ...sent,
    opened,
    send: async (session, variables, options) =>
      opened(await session.kit.http({ ...build(session, variables), ...options }), session),
    async follow(session, variables, link) {
      const { headers, base_url } = spec;
      linked ??= compileRequest({ get: '/', headers, base_url, reply: replyFormat }, new Place(), scope, own);
      return opened(await session.kit.http(linked.build(session, variables, link)), session);
    },
    accepts(reply, session) {
      // A 200 whose body cannot be parsed is probably a proxy's error page. A 202 or 204 often has no body at all.
      const isUnreadable = reply.json === undefined && ![202, 204].includes(reply.status);
      if (isInconclusive(reply) || isUnreadable) return false;
      return accepted ? accepted.holds(replyMessage(reply, session)) === true : reply.status < 300;
    },
  };
}

/**
 * Only such a reply can prove that a request was refused, or that a holder does not exist, whatever a definition says.
 * The one exception is a 429 that the definition lists under `retry_later`.
 */
export const isReadableAnswer = (reply: HttpReply): boolean => !isInconclusive(reply) && reply.json !== undefined;
