/** The parts of an OpenAPI operation, and the operation that describes an endpoint. */
import { PROBLEMS, type ProblemCode } from '../../domain/problem.js';
import { type Schema, schemaOf } from './components.js';
import type { Endpoint } from './endpoint.js';
import { problem } from './replies.js';

export type Header = { description: string; required?: boolean; schema: Schema };
type Parameter = Header & { name: string; in: 'path' | 'query' | 'header' };
export type Content = Record<string, { schema: Schema }>;
export type Response = {
  description: string;
  headers?: Record<string, Header>;
  content?: Content;
  'x-problem-codes'?: ProblemCode[];
};
export type Operation = {
  operationId: string;
  tags: string[];
  summary: string;
  description: string;
  security?: [];
  parameters?: Parameter[];
  requestBody?: { required: boolean; content: Content };
  responses: Record<string, Response>;
};

/** Undoes the wrapping of text in the source. A blank line still parts paragraphs. */
export const prose = (text: string): string => text.replace(/^ +/gm, '').replace(/(?<!\n)\n(?!\n)/g, ' ');

export const json = (schema: Schema): Content => ({ 'application/json': { schema } });

const filesOf = (types: string[]): Content =>
  Object.fromEntries(types.map((type) => [type, { schema: { type: 'string' } }]));

export const required = (description: string): Header => ({ description, required: true, schema: { type: 'string' } });

const REQUEST_ID = { 'X-Request-Id': required("Finds the request in the gateway's log.") };

export const answer = (description: string, content: Content, headers?: Response['headers']): Response => ({
  description,
  headers: { ...headers, ...REQUEST_ID },
  content,
});

const RETRY_AFTER = { 'Retry-After': required('Seconds to wait before sending it again.') };
const PROBLEM_HEADERS: Record<string, Response['headers']> = { 429: RETRY_AFTER, 503: RETRY_AFTER };

/** A response for each status among the codes, and one for a problem that a later version adds. */
export function problemResponses(codes: ProblemCode[]): Record<string, Response> {
  const content = { 'application/problem+json': { schema: schemaOf(problem) } };
  const statuses = [...new Set(codes.map((code) => PROBLEMS[code][0]))];
  const responses = statuses.map((status) => {
    const own = [...new Set(codes)].filter((code) => PROBLEMS[code][0] === status);
    const description = own.map((code) => `\`${code}\`: ${PROBLEMS[code][1]}.`).join('\n\n');
    return [status, { ...answer(description, content, PROBLEM_HEADERS[status]), 'x-problem-codes': own }];
  });
  return { ...Object.fromEntries(responses), default: answer('Any other problem.', content) };
}

function problemsOf({ path, query, body, creates, problems = [] }: Endpoint): ProblemCode[] {
  const when = (applies: unknown, ...codes: ProblemCode[]) => (applies ? codes : []);
  return [
    ...when(query ?? body, 'invalid_request'),
    ...when(body, 'malformed_request', 'read_only_key', 'body_too_large', 'unsupported_media_type'),
    ...when(creates, 'idempotency_key_required', 'idempotency_conflict'),
    ...when(creates === 'transfer', 'duplicate_reference'),
    ...when(path.includes('{id}'), 'not_found'),
    ...problems,
    'unauthorized',
    'rate_limited',
    'internal_error',
    'unavailable',
  ];
}

const keyOf = (made: string): Parameter => ({
  name: 'Idempotency-Key',
  in: 'header',
  ...required(`Names this ${made} for good. Derive it from your own record, and send the same one on every retry.`),
  schema: { type: 'string', maxLength: 255 },
});

const PREFER: Parameter = {
  name: 'Prefer',
  in: 'header',
  description: '`respond-async` answers as soon as the transfer is stored, without waiting for the provider.',
  schema: { type: 'string' },
};

const ID_OF = { Transfers: 'transfer', Batches: 'batch', Events: 'event', Providers: 'account' };

function parametersOf({ path, tag, query, creates }: Endpoint): Parameter[] {
  const id = required(`The ${ID_OF[tag]}'s id.`);
  const { properties = {}, required: needed = [] } = query ? schemaOf(query) : {};
  const inQuery = Object.entries(properties).map(
    ([name, { description = '', ...schema }]): Parameter => ({
      name,
      in: 'query',
      description,
      required: needed.includes(name),
      schema,
    }),
  );
  return [
    ...(path.includes('{id}') ? [{ name: 'id', in: 'path', ...id } as const] : []),
    ...(creates ? [keyOf(creates)] : []),
    ...(creates === 'transfer' ? [PREFER] : []),
    ...inQuery,
  ];
}

function successesOf({ reply, creates, csv }: Endpoint): Record<string, Response> {
  const content = csv ? filesOf(['text/csv']) : json(schemaOf(reply));
  if (!creates) return { 200: answer(reply.description ?? '', content) };
  return {
    200: answer(`A repeat. This key had already made the ${creates}, which is shown as it is now.`, content, {
      'Idempotent-Replayed': required('`true`.'),
    }),
    201: answer(creates === 'batch' ? 'The new batch.' : 'The new transfer, declined or not.', content, {
      Location: required(`The ${creates}'s path.`),
    }),
  };
}

export function operationOf(operationId: string, endpoint: Endpoint): Operation {
  const { tag, summary, description, body, files = [] } = endpoint;
  return {
    operationId,
    tags: [tag],
    summary,
    description: prose(description),
    parameters: parametersOf(endpoint),
    ...(body && {
      requestBody: { required: !body.safeParse({}).success, content: { ...json(schemaOf(body)), ...filesOf(files) } },
    }),
    responses: { ...successesOf(endpoint), ...problemResponses(problemsOf(endpoint)) },
  };
}
