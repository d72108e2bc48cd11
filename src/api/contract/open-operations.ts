/** The operations that take no API key: the webhook that the gateway sends, callbacks, checks and pages. */
import type { ProblemCode } from '../../domain/problem.js';
import { schemaOf } from './components.js';
import { answer, type Content, json, type Operation, problemResponses, prose, required } from './operation.js';
import { event, health } from './replies.js';

export type Paths = Record<string, Record<string, Operation>>;

const WEBHOOK_HEADERS = {
  'webhook-id': "The event's `id`.",
  'webhook-timestamp': 'When this try was sent, in Unix seconds.',
  'webhook-signature': `For each of the app's secrets, \`v1,\` and the base64 HMAC-SHA256 of
    \`{webhook-id}.{webhook-timestamp}.{body}\`, with spaces between them. The key is the base64 after \`whsec_\`, decoded.`,
};

export const webhook: Operation = {
  operationId: 'receiveEvent',
  tags: ['Events'],
  summary: 'Receive a webhook',
  description: prose(`The gateway posts each event to the URL that the operator set for your app, as a Standard Webhook.
    Verify the signature on the raw body, book \`delta\` once for each \`id\`, commit, and only then answer.

    An event comes at least once, and in order for its transfer. Book \`delta\` whatever the event's \`type\`, even one
    that you do not know.`),
  security: [],
  parameters: Object.entries(WEBHOOK_HEADERS).map(([name, about]) => ({
    name,
    in: 'header',
    ...required(prose(about)),
  })),
  requestBody: { required: true, content: json(schemaOf(event)) },
  responses: {
    '2XX': { description: 'You have stored the event. Give the same answer to a repeat.' },
    default: {
      description:
        prose(`Any other answer, a redirect too, or none within 15 seconds (or \`provider_timeout\`, if that is
        shorter). The event is sent again with growing pauses for three days, and then goes to an operator.`),
    },
  },
};

const CALLBACK_PARAMETERS: Record<string, string> = {
  account: "The account's id, for a provider that signs its callbacks.",
  token: 'A secret that the gateway made, for a provider that does not.',
  suffix: 'Tells apart the callbacks of a provider that wants several URLs.',
};

const CALLBACK_PROBLEMS: ProblemCode[] = [
  'malformed_request',
  'invalid_signature',
  'source_not_allowed',
  'not_found',
  'body_too_large',
  'internal_error',
  'unavailable',
];

function callback(method: string, path: string): Operation {
  const parameters = Object.entries(CALLBACK_PARAMETERS).filter(([name]) => path.includes(`{${name}}`));
  return {
    operationId: [`${method}Callback`, ...parameters.map(([name]) => name)].join('_'),
    tags: ['Service'],
    summary: "A provider's callback",
    description: prose(`For providers, in their own formats: an app never calls this. \`momogate providers list\` shows
      the URL of each account.`),
    security: [],
    parameters: parameters.map(([name, about]) => ({ name, in: 'path', ...required(about) })),
    responses: {
      200: answer('Stored, now or before. The body is what the provider expects.', { '*/*': { schema: {} } }),
      ...problemResponses(CALLBACK_PROBLEMS),
    },
  };
}

const callbackPaths = ['/callbacks/{account}', '/cb/{token}']
  .flatMap((path) => [path, `${path}/{suffix}`])
  .map((path) => [path, Object.fromEntries(['post', 'put', 'get'].map((method) => [method, callback(method, path)]))]);

type Page = Pick<Operation, 'summary' | 'description'> & { content: Content; problems?: ProblemCode[] };

const get = (operationId: string, { content, problems = [], ...words }: Page): Record<string, Operation> => ({
  get: {
    operationId,
    tags: ['Service'],
    ...words,
    security: [],
    responses: { 200: answer('All is well.', content), ...problemResponses(problems) },
  },
});

const HTML: Content = { 'text/html': { schema: { type: 'string' } } };

export const openPaths: Paths = {
  '/healthz': get('checkAlive', {
    summary: 'Liveness',
    description: 'Answers while the process runs, whatever the state of the database.',
    content: json(schemaOf(health)),
  }),
  '/readyz': get('checkReady', {
    summary: 'Readiness',
    description: 'Passes while the database takes writes and the instance is not shutting down.',
    content: json(schemaOf(health)),
    problems: ['unavailable'],
  }),
  '/openapi.json': get('getOpenApi', {
    summary: 'OpenAPI document',
    description: 'This API in OpenAPI 3.1, for generating a client in any language.',
    content: json({ type: 'object' }),
  }),
  '/docs': get('getReference', {
    summary: 'Reference page',
    description: 'The same, for a browser. It loads nothing from elsewhere.',
    content: HTML,
  }),
  '/return': get('getReturnPage', {
    summary: 'Return page',
    description: "Where a provider's page sends the payer when the transfer has no `return_url`.",
    content: HTML,
  }),
  ...Object.fromEntries(callbackPaths),
};
