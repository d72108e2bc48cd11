/** Builds one HTTP request: its body, then the credentials and signatures that depend on the body. */
import { isLosslessNumber, stringify } from 'lossless-json';
import qs from 'qs';
import {
  type Format,
  type HttpRequest,
  linkWithin,
  path,
  type Tls,
  type TokenSource,
} from '../../src/adapter/index.js';
import { type Scope, type Variables, WITNESS } from './expressions.js';
import { JsonNumber } from './functions.js';
import { isUnquotedTemplate, type Place } from './mistakes.js';
import type { BodySpec, Definition, RequestSpec } from './schema.js';
import { compileText, compileTree, compileXml, type Tree } from './templates.js';
import { accountVariables, type Declared, type Session, type Values } from './variables.js';

type Table = Tree<Record<string, string>>;
export type Auth = { headers: Table; query: Table; body?: Tree; token?(session: Session): TokenSource };

/** What every call of one definition is compiled with. */
export type Shared = { declared: Declared; baseUrl: Definition['base_url']; tls: Definition['tls']; auth: Auth };

/**
 * The variables that let a signature cover the top-level fields of the body, or of the query string if there is no
 * body.
 */
export const FIELDS: Scope = { fields: 'map<string, string>', field_names: 'list<string>' };

/** Headers are made last, so that one of them can sign the rest. */
export const SIGNING: Scope = { ...FIELDS, raw_body: 'string', method: 'string', path: 'string' };

const CONTENT_TYPES = {
  json: 'application/json',
  form: 'application/x-www-form-urlencoded',
  xml: 'text/xml; charset=utf-8',
};

export function compileTable(table: Record<string, unknown> = {}, place: Place, scope: Scope): Table {
  for (const [name, value] of Object.entries(table)) {
    if (typeof value === 'object' && !isUnquotedTemplate(value)) place.at(name).report('Write text here.');
  }
  return compileTree(table, place, scope, 'text') as Table;
}

export function tlsOf(names: Definition['tls'], values: Values): Tls | undefined {
  return names && Object.fromEntries(Object.entries(names).map(([key, name]) => [key, values[name]?.[0]]));
}

function compileBody(spec: BodySpec, place: Place, scope: Scope): (Tree & { format: Format }) | undefined {
  const [format, other] = (['json', 'form', 'xml'] as const).filter((key) => spec[key]);
  if (!format) return undefined;
  if (other) place.at(other).report(`A call has one body. Remove ${format} or ${other}.`);
  const at = place.at(format);
  if (format === 'xml') return { ...compileXml(spec.xml ?? '', at, scope), format };
  return { ...compileTree(spec[format], at, scope, format === 'form' ? 'text' : 'json'), format };
}

function serialise(format: Format, content: unknown): string {
  if (format === 'xml') return content as string;
  return (format === 'form' ? qs.stringify(content) : stringify(content)) ?? '';
}

function fieldsOf(content: unknown): Variables {
  const plain = Object.entries(typeof content === 'object' ? (content ?? {}) : {}).flatMap(([name, value]) =>
    typeof value !== 'object' || isLosslessNumber(value) ? [[name, `${value}`] as const] : [],
  );
  return { fields: Object.fromEntries(plain), field_names: plain.map(([name]) => name) };
}

/** Whether a variable holds a secret, a person's details, or a whole body that may contain either. */
function isConfidential(name: string, declared: Declared): boolean {
  const [group = '', field] = name.split('.');
  if (group === 'settings') return field !== undefined && declared[field]?.secret !== false;
  if (group === 'sender' || group === 'recipient') return !/^(country|currency|amount|)$/.test(field ?? '');
  return ['bank.account_number', 'raw_body', 'fields', 'token'].includes(name);
}

function textsIn(value: unknown): string[] {
  if (value instanceof JsonNumber) return [value.digits];
  if (typeof value !== 'object' || value === null) return typeof value === 'string' ? [value] : [];
  return (value instanceof Map ? [...value.values()] : Object.values(value)).flatMap(textsIn);
}

export function compileRequest(
  spec: RequestSpec,
  place: Place,
  given: Scope,
  { auth, baseUrl, declared, tls }: Shared,
) {
  const scope = { ...given, ...(auth.token && { token: 'string' }) };
  const { method, target } = compileTarget(spec, place, scope);
  const query = compileTable(spec.query, place.at('query'), scope);
  const headers = compileTable(spec.headers, place.at('headers'), { ...scope, ...SIGNING });
  const body = compileBody(spec, place, scope);
  const envelope = spec.envelope && compileBody(spec.envelope, place.at('envelope'), { ...scope, ...SIGNING });
  const credentials = method === 'GET' ? undefined : auth.body;
  if (body && method === 'GET') place.at(body.format).report('A GET has no body. Move these fields to query.');
  if (credentials && (Array.isArray(spec.json) || spec.xml))
    place
      .at(body?.format ?? '')
      .report(`auth.body cannot be added to ${spec.xml ? 'XML' : 'a list'}. Write its values here.`);
  if (envelope && !body) place.at('envelope').report('An envelope goes round a body. Add json, form or xml.');

  const trees = [query, headers, body, envelope, auth.headers, auth.query, credentials];
  const leaves = trees.flatMap((tree) => tree?.leaves ?? []);
  const contentUses = [...target.uses, ...query.uses, ...(body?.uses ?? [])];
  const usesToken = [target, ...leaves].some(({ uses }) => uses.includes('token'));
  const format = (envelope ?? body)?.format ?? 'json';
  const isExact = format === 'xml' || [...auth.headers.uses, ...headers.uses].includes('raw_body');
  const replyFormat = spec.reply ?? (format === 'xml' ? 'xml' : 'json');

  function contentFor(variables: Variables, asked: object) {
    const own = body?.render(variables);
    const added = credentials?.render({ ...variables, ...fieldsOf(own) });
    const inner = added ? { ...added, ...(own as object) } : own;
    const signing = { ...variables, ...fieldsOf(inner ?? asked), raw_body: serialise(body?.format ?? 'json', inner) };
    if (!envelope) return { content: inner, signing };
    const content = envelope.render(signing);
    return { content, signing: { ...signing, raw_body: serialise(format, content) } };
  }

  /** If `link` is given, it is requested in place of the call's own path. */
  function build(session: Session, values: Variables, link?: string): HttpRequest {
    const secrets: string[] = [];
    const variables: Variables = { ...accountVariables(session), token: 'TOKEN', ...values };
    variables[WITNESS] = (value, uses) =>
      uses.some((name) => isConfidential(name, declared)) && secrets.push(...textsIn(value));
    // If the account sets its own base_url, such as a simulator's, that URL replaces the call's second host too.
    const host = session.baseUrl === baseUrl[session.kit.mode] ? spec.base_url?.[session.kit.mode] : undefined;
    const url = link ? linkWithin(host ?? session.baseUrl, link) : (host ?? '') + target.render(variables);
    const { pathname } = new URL(url.startsWith('/') ? session.baseUrl + url : url);
    const asked = query.render(variables);
    const { content, signing } = contentFor({ ...variables, method, path: pathname }, asked);
    const exact = isExact && content !== undefined;
    return {
      method,
      path: url,
      query: { ...auth.query.render(signing), ...asked },
      headers: {
        ...(exact && { 'content-type': CONTENT_TYPES[format] }),
        ...auth.headers.render(signing),
        ...headers.render(signing),
      },
      ...(exact ? { body: Buffer.from(signing.raw_body) } : { [format]: content }),
      token: auth.token?.(session),
      withToken: usesToken ? (token) => build(session, { ...values, token }, link) : undefined,
      replyFormat,
      secrets,
      tls: tlsOf(tls, session.values),
    };
  }
  return {
    build,
    leaves,
    contentUses,
    replyFormat,
    uses: [...contentUses, ...headers.uses, ...(envelope?.uses ?? [])],
  };
}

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
