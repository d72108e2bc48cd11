/** What the sandbox prints once it is ready. */
import type { SimulatedState } from '../console/playground.js';
import type { Service } from '../service/service.js';
import { paint } from './narrator.js';
import type { Surroundings } from './plan.js';

type Scene = Surroundings & { service: Service; folder: string; operators: { name: string; password: string }[] };

const HEADLINE = 'every provider is simulated, and no real money moves.';

function columns(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([name]) => name.length));
  return rows.map(([name, value]) => `  ${name.padEnd(width)}  ${value}`).join('\n');
}

function opening({ service: { url, adminUrl }, folder, operators }: Scene, more: [string, string][]): string {
  const signIns = operators.map(({ name, password }) => `${name} / ${password}`).join(', or ');
  return `${paint('bold', 'momogate sandbox')}: ${HEADLINE}

${columns([
  ['API', `${url}   (reference: ${url}/docs)`],
  ...more,
  ['Console', `${adminUrl}   (sign in as ${signIns})`],
  ['Data and log', folder],
])}`;
}

export function demoGreeting(scene: Scene): string {
  const { url } = scene.service;
  const { apiKey, webhookSecret } = scene.identity;
  const run = Date.now().toString(36);
  const curl = (name: string, fields: object) =>
    `  curl ${url}/v1/transfers -H 'Authorization: Bearer ${apiKey}' -H 'Idempotency-Key: ${name}-${run}' ` +
    `-H 'Content-Type: application/json' -d '${JSON.stringify({ ...fields, reference: `${name}-${run}` })}'`;
  const card = {
    type: 'collection',
    provider: 'stripe',
    amount: '65.00',
    currency: 'GBP',
    payment_token: 'pm_card_visa',
  };
  const payout = { type: 'payout', provider: 'mtn-cm', amount: '50000', currency: 'XAF', phone: '+237670009907' };
  return `${opening(scene, [
    ['API key', apiKey],
    ['Webhook secret', webhookSecret],
  ])}

In another terminal, collect GBP 65 from a card:

${curl('card', card)}

Then pay out to a Douala number whose callbacks come three times and out of order:

${curl('payout', payout)}

Ready. Ctrl-C stops it.
`;
}

/** The user's own keys and secrets are not printed, nor the path of a webhook, which may hold one. */
export function ownGreeting(scene: Scene, accounts: SimulatedState[]): string {
  const { apps, database_url } = scene.service.gateway.setup.config;
  const { webhookSecret } = scene.identity;
  const eventsOf = ({ webhook }: (typeof apps)[number]) => {
    if (!webhook) return 'in the feed only, as it has no webhook';
    if (webhook.url === scene.ownWebhookUrl) return 'printed here; --forward-to URL sends them to an app';
    const secret = webhook.secrets.includes(webhookSecret) ? webhookSecret : 'its own secret';
    return `sent to ${new URL(webhook.url).origin}, signed with ${secret}`;
  };
  return `${opening(scene, [['Database', database_url ? 'the one in database_url' : 'embedded']])}

Accounts, and what simulates each:
${columns(accounts.map(({ account, simulator }) => [account, simulator]))}

Apps, and their events. Yours keep their API keys:
${columns(apps.map((app) => [app.id, eventsOf(app)]))}

\`momogate simulate --help\` shows how to start an outage. \`kill -HUP ${process.pid}\` reloads your configuration.

Ready. Ctrl-C stops it.
`;
}
