/** Builds HTTP requests, with their credentials. */
import { stringify } from 'lossless-json';
import qs from 'qs';
import {
  basic,
  type HttpReply,
  type HttpRequest,
  path,
  SECOND,
  type TokenSource,
  text,
} from '../../src/adapter/index.js';
import type { Scope, Variables } from './expressions.js';
import { isUnquotedTemplate, type Place } from './mistakes.js';
import { compileCondition } from './reading.js';
import type { AuthSpec, CallSpec, Definition, RequestSpec } from './schema.js';
import { compileText, compileTree, type Leaf, type Tree } from './templates.js';
import { accountScope, accountVariables, type Declared, replyMessage, replyScope, type Session } from './variables.js';

/** What every call of one definition is compiled with. */
export type Shared = { declared: Declared; baseUrl: Definition['base_url']; auth: Auth };

export type Call = {
  /** The variables in the URL and the body, which must be the same in a resend. */
  contentUses: string[];
  uses: string[];
  /** Every value that it sends, those of its `auth` included. */
  leaves: Leaf[];
  send(session: Session, variables: Variables, options: { readOnly: boolean }): Promise<HttpReply>;
  accepts(reply: HttpReply, session: Session): boolean;
};

type Table = Tree<Record<string, string>>;
export type Auth = { headers: Table; query: Table; body?: Tree; token?(session: Session): TokenSource };

/** Headers are made last, so that one of them can sign the rest. */
const SIGNING: Scope = { raw_body: 'string', method: 'string', path: 'string' };

function compileTable(table: Record<string, unknown> = {}, place: Place, scope: Scope): Table {
  for (const [name, value] of Object.entries(table)) {
    if (typeof value === 'object' && !isUnquotedTemplate(value)) place.at(name).report('Write text here.');
  }
  return compileTree(table, place, scope, 'text') as Table;
}

export function compileAuth(spec: AuthSpec, place: Place, shared: Omit<Shared, 'auth'>): Auth {
  const scope = accountScope(shared.declared);
  const headers = compileTable(spec.headers, place.at('headers'), { ...scope, ...SIGNING });
  const pair = spec.basic && compileTable(spec.basic, place.at('basic'), scope);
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
    query: compileTable(spec.query, place.at('query'), scope),
    body: spec.body && compileTree(spec.body, place.at('body'), scope, 'json'),
    token: spec.login && compileLogin(spec.login, place.at('login'), shared),
  };
}

function compileLogin(spec: NonNullable<AuthSpec['login']>, place: Place, shared: Omit<Shared, 'auth'>) {
  const auth = compileAuth({ basic: spec.basic }, place, shared);
  const request = compileRequest(spec, place, accountScope(shared.declared), { ...shared, auth });
  const dead = compileCondition(spec.dead, place.at('dead'), replyScope(shared.declared));
  return (session: Session): TokenSource => ({
    name: place.path.join('.'),
    header: spec.header.toLowerCase(),
    scheme: spec.scheme,
    isDead: dead && ((reply) => reply.status < 500 && dead.holds(replyMessage(reply, session)) === true),
    async load(http) {
      const { status, json } = await http({ ...request.build(session, {}), readOnly: true });
      const value = status < 300 ? text(json, spec.token) : undefined;
      if (!value) throw new Error(`The log-in got HTTP ${status} and no ${spec.token}. Check the credentials.`);
      return { value, expiresInMs: Number(text(json, spec.expires_in)) * SECOND || spec.lasts };
    },
  });
}

export function compileCall(spec: CallSpec, place: Place, scope: Scope, shared: Shared): Call {
  const auth = spec.auth ? compileAuth(spec.auth, place.at('auth'), shared) : shared.auth;
  const request = compileRequest(spec, place, { ...accountScope(shared.declared), ...scope }, { ...shared, auth });
  const accepted = compileCondition(spec.accepted, place.at('accepted'), replyScope(shared.declared));
  return {
    contentUses: request.contentUses,
    uses: request.uses,
    leaves: request.leaves,
    send: (session, variables, options) => session.kit.http({ ...request.build(session, variables), ...options }),
    accepts(reply, session) {
      // A 200 that is not JSON is somebody's error page, whereas a 202 or 204 is often empty.
      if (isNoAnswer(reply) || (reply.json === undefined && ![202, 204].includes(reply.status))) return false;
      return accepted ? accepted.holds(replyMessage(reply, session)) === true : reply.status < 300;
    },
  };
}

/** No definition can give these a meaning, but for a 429 that it lists under `retry_later`. */
export const isNoAnswer = ({ status }: HttpReply): boolean => status >= 500 || status === 408 || status === 429;

function compileRequest(spec: RequestSpec, place: Place, scope: Scope, { auth, baseUrl }: Shared) {
  const { method, target } = compileTarget(spec, place, scope);
  const query = compileTable(spec.query, place.at('query'), scope);
  const headers = compileTable(spec.headers, place.at('headers'), { ...scope, ...SIGNING });
  const format = spec.form ? 'form' : 'json';
  const body = spec[format] && compileTree(spec[format], place.at(format), scope, spec.form ? 'text' : 'json');
  if (spec.json && spec.form) place.at('form').report('A call has one body. Remove json or form.');
  if (body && method === 'GET') place.at(format).report('A GET has no body. Move these fields to query.');
  if (auth.body && Array.isArray(spec.json)) place.at('json').report('auth.body cannot be added to a list.');
  const credentials = method === 'GET' ? undefined : auth.body;
  const signed = [...auth.headers.uses, ...headers.uses].includes('raw_body');
  const contentUses = [...target.uses, ...query.uses, ...(body?.uses ?? [])];

  function build(session: Session, given: Variables): HttpRequest {
    const variables = { ...accountVariables(session), ...given };
    const own = body?.render(variables);
    const content = credentials ? { ...(credentials.render(variables) as object), ...(own as object) } : own;
    const raw = (format === 'form' ? qs.stringify(content) : stringify(content)) ?? '';
    const tail = target.render(variables);
    // An account that points the provider somewhere else takes its second host along.
    const host = session.baseUrl === baseUrl[session.kit.mode] ? spec.base_url?.[session.kit.mode] : undefined;
    const signing = { ...variables, raw_body: raw, method, path: new URL((host ?? session.baseUrl) + tail).pathname };
    const exact = signed && content !== undefined;
    return {
      method,
      path: (host ?? '') + tail,
      query: { ...auth.query.render(variables), ...query.render(variables) },
      headers: {
        ...(exact && { 'content-type': CONTENT_TYPES[format] }),
        ...auth.headers.render(signing),
        ...headers.render(signing),
      },
      ...(exact ? { body: Buffer.from(raw) } : { [format]: content }),
      token: auth.token?.(session),
    };
  }
  const leaves = [query, headers, body, auth.headers, auth.query, credentials].flatMap((tree) => tree?.leaves ?? []);
  return { build, leaves, contentUses, uses: [...contentUses, ...headers.uses] };
}

const CONTENT_TYPES = { json: 'application/json', form: 'application/x-www-form-urlencoded' };

function compileTarget(spec: RequestSpec, place: Place, scope: Scope) {
  const verbs = (['get', 'post', 'put'] as const).filter((verb) => spec[verb] !== undefined);
  if (verbs.length !== 1) place.report('Give exactly one of get, post and put, with the path as its value.');
  const [verb = 'post'] = verbs;
  const source = spec[verb] ?? '/';
  if (!source.startsWith('/'))
    place.at(verb).report('Start the path with /. For another host, add base_url to the call.');
  if (source.split('{{')[0]?.includes('?')) place.at(verb).report('Move what follows the ? to query.');
  const target = compileText(source, place.at(verb), scope, (value) => {
    if (value === '') throw new Error(`A value in the path ${source} is empty`);
    return path`${value}`;
  });
  return { method: verb.toUpperCase() as HttpRequest['method'], target };
}
