/** Requests that run in the sandbox in this order, and that make the transfers which the other examples name. */
import { Prose, Sample, Section } from './parts.js';

const CARD = { type: 'collection', amount: '60.00', currency: 'GBP', payment_token: 'pm_card_visa' };

/** The start requests, each under the name of the shell variable that gets its `id`. */
export const STARTS = {
  COLLECTION_ID: { title: 'A paid collection, to refund', body: { ...CARD, reference: 'order-2041' } },
  HOLD_ID: {
    title: 'A hold on a card, to either capture or cancel',
    body: { ...CARD, capture: 'manual', reference: 'order-2042' },
  },
};

/** The shell variable for a path's `{id}` is that of the first pattern that matches. */
const VARIABLES: [RegExp, string][] = [
  [/^\/v1\/transfers.*\/refunds$/, 'COLLECTION_ID'],
  [/^\/v1\/transfers.*\/(capture|cancel)$/, 'HOLD_ID'],
  [/^\/v1\/transfers.*\/input$/, 'AWAITING_CODE_ID'],
  [/^\/v1\/transfers/, 'TRANSFER_ID'],
  [/^\/v1\/providers/, 'PROVIDER_ID'],
  [/^\/v1\/batches/, 'BATCH_ID'],
];

export const variableFor = (path: string): string => VARIABLES.find(([pattern]) => pattern.test(path))?.[1] ?? 'ID';

const GUIDE = [
  'The examples are for a shell, and run against `momogate sandbox`. Set `API_KEY` to the key that it prints.',
  "Any other `$NAME` is yours to set too. `TRANSFER_ID` is the `id` in the answer that started a transfer, and `BATCH_ID` the one in the answer that made a batch. `PROVIDER_ID` is an account's `id` from `GET /v1/providers`. `AWAITING_CODE_ID` is that of a collection whose `next_action` asks for `input`.",
  'A refund needs a paid collection, and a capture or a cancel needs a hold. These commands start one of each, and keep its `id`. They use `jq`.',
].join('\n\n');

const command = (url: string, variable: string, body: { reference: string }) =>
  [
    `${variable}=$(curl "${url}/v1/transfers"`,
    '-H "Authorization: Bearer $API_KEY"',
    `-H "Idempotency-Key: ${body.reference}"`,
    '-H "Content-Type: application/json"',
    `-d '${JSON.stringify(body)}'`,
    '| jq -r .id)',
  ].join(' \\\n  ');

export const Walkthrough = ({ url }: { url: string }) => (
  <Section
    id="examples"
    samples={Object.entries(STARTS).map(([variable, { title, body }]) => (
      <Sample title={title} text={command(url, variable, body)} />
    ))}
  >
    <h3>Running the examples</h3>
    <Prose text={GUIDE} />
  </Section>
);
