import { createRequire } from 'node:module';
import { componentSchemas } from './components.js';
import { ENDPOINTS } from './endpoints.js';
import { openPaths, type Paths, webhook } from './open-operations.js';
import { operationOf, prose } from './operation.js';

const { version } = createRequire(import.meta.url)('momogate/package.json') as { version: string };

const INTRODUCTION = `One API to collect and pay out over mobile money and cards. Start a transfer, do what its
  \`next_action\` asks, and book the \`delta\` of each event once: your books then agree with the provider's.

  **Keys.** Send \`Authorization: Bearer <api key>\`. An app sees only its own transfers and events.

  **Amounts** are decimal strings in major units, such as \`"1500.00"\`. Never read one into a float.

  **No answer is not a failure.** After a timeout or a 5xx, the transfer may exist. Send the same request again under
  the same \`Idempotency-Key\`, and you get that transfer and no second one. After a 4xx, that call started nothing.

  **Errors** are RFC 9457 problems with a stable \`code\`. Every answer has an \`X-Request-Id\`, which is yours if you send
  one of 8 to 64 letters, digits, dots, dashes and underscores.

  **Change.** A later version can add fields, codes and event types, so pass over those that you do not know. In a
  request, an unknown field is an error, and a null one counts as left out.`;

const TAGS = {
  Transfers: 'Collections, payouts and refunds.',
  Batches: 'Many payouts that are checked, approved and followed as one.',
  Events: 'How your app learns of outcomes: by webhook, from the feed, or both.',
  Providers: 'The accounts that carry transfers.',
  Service: 'For load balancers, browsers and providers. None takes a key.',
};

function keyedPaths(): Paths {
  const paths: Paths = {};
  for (const [id, endpoint] of Object.entries(ENDPOINTS))
    paths[endpoint.path] = { ...paths[endpoint.path], [endpoint.method]: operationOf(id, endpoint) };
  return paths;
}

/** The OpenAPI document of a gateway at this URL. */
export function openApiDocument(url: string) {
  return {
    openapi: '3.1.0',
    info: {
      title: 'momogate API',
      version,
      description: prose(INTRODUCTION),
      license: { name: 'MIT', identifier: 'MIT' },
    },
    servers: [{ url }],
    security: [{ apiKey: [] }],
    tags: Object.entries(TAGS).map(([name, description]) => ({ name, description })),
    paths: { ...keyedPaths(), ...openPaths },
    webhooks: { event: { post: webhook } },
    components: {
      securitySchemes: {
        apiKey: { type: 'http', scheme: 'bearer', description: "One of the app's `api_keys` in gateway.yaml." },
      },
      schemas: componentSchemas(),
    },
  };
}

export type OpenApiDocument = ReturnType<typeof openApiDocument>;
