/** The sandbox prints each thing that happens to a transfer. */
import { styleText } from 'node:util';
import type { Gateway } from '../runtime/gateway.js';
import type { Say } from './receiving-app.js';

type Style = Parameters<typeof styleText>[0];

export const paint = (style: Style, text: string) => (process.stdout.isTTY ? styleText(style, text) : text);

export const say: Say = (transferId, who, line) => {
  const lead = `${new Date().toISOString().slice(11, 19)} ${(transferId ?? '').slice(0, 11).padEnd(11)}`;
  // Control characters are removed, so that a provider's text cannot send commands to the terminal.
  const plain = line.replace(/\p{Cc}/gu, ' ');
  console.log(`${paint('dim', lead)} ${who.padEnd(8)} ${who === 'app' ? paint('green', plain) : plain}`);
};

const CALLBACK_IN_WORDS: Record<string, string> = {
  applied: 'applied',
  duplicate: 'a duplicate, dropped',
  stale: 'stale, changed nothing',
  cue: 'not proof, so the provider will be asked',
  invalid_signature: 'bad signature, turned away',
  not_found: 'unknown URL, turned away',
};

/** Prints the gateway's activity. Webhooks to `ownWebhookUrl` are left out, since the sandbox's own app prints them. */
export function narrate(gateway: Gateway, ownWebhookUrl: string): void {
  const { signals } = gateway;
  const otherWebhookOf = (app: string) => {
    const url = gateway.setup.apps.get(app)?.webhook?.url;
    return url === undefined || url === ownWebhookUrl ? undefined : new URL(url).origin;
  };
  signals.on('commit', ({ notes, events }) => {
    for (const { transferId, kind, summary } of notes)
      say(transferId, kind === 'reply' || kind === 'query' ? 'provider' : 'gateway', summary);
    for (const { transferId, type, appId } of events) {
      const origin = otherWebhookOf(appId);
      if (origin) say(transferId, 'gateway', `Sending ${type} to ${origin}`);
    }
  });
  signals.on('callback', ({ transferId, outcome }) =>
    say(transferId, 'callback', CALLBACK_IN_WORDS[outcome] ?? outcome),
  );
  signals.on('delivery', ({ app, delivered }) => {
    if (otherWebhookOf(app))
      say(undefined, 'app', delivered ? 'accepted an event' : 'did not accept an event, which will be sent again');
  });
}
