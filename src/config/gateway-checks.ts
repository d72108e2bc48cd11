/** The mistakes in gateway.yaml that its schema cannot see, because they involve several keys or the accounts' files. */
import { isCurrency, minorIn, money } from '../domain/money.js';
import { DAY } from '../domain/time.js';
import { checkRoutes, type RoutedAccount } from './routes.js';
import type { GatewayFile } from './schema.js';
import type { YamlFile } from './yaml-file.js';

const SHORTEST_LIVE_KEY = 16;

const isTooFine = (amount: string | undefined, currency: string): boolean =>
  amount !== undefined && isCurrency(currency) && minorIn(currency, money(amount, currency)) === undefined;

function checkApps(yaml: YamlFile, { apps }: GatewayFile, anyLive: boolean): void {
  const keys = apps.flatMap((app) => app.api_keys.map(({ key }) => key));
  for (const [index, app] of apps.entries()) {
    const complain = (path: PropertyKey[], message: string) => yaml.complain(['apps', index, ...path], message);
    if (apps.findIndex(({ id }) => id === app.id) < index) complain(['id'], 'is used twice. Give each app its own.');
    for (const [position, { key }] of app.api_keys.entries()) {
      if (keys.indexOf(key) !== keys.lastIndexOf(key))
        complain(['api_keys', position], 'is used twice. Make another key.');
      if (anyLive && key.length < SHORTEST_LIVE_KEY) {
        complain(
          ['api_keys', position],
          `needs ${SHORTEST_LIVE_KEY} characters or more. \`openssl rand -hex 32\` makes one.`,
        );
      }
    }
    for (const [position, cap] of app.caps.entries()) {
      for (const limit of ['per_transfer', 'per_day'] as const) {
        if (isTooFine(cap[limit], cap.currency))
          complain(['caps', position, limit], `has more decimals than ${cap.currency}.`);
      }
    }
  }
}

function checkAccountNames(yaml: YamlFile, { apps, routes }: GatewayFile, ids: string[]): void {
  const check = (path: PropertyKey[], id: string) => {
    const known = ids.length > 0 ? `, or name one of: ${ids.join(', ')}` : '';
    if (!ids.includes(id)) yaml.complain(path, `there is no account "${id}". Add providers/${id}.yaml${known}.`);
  };
  for (const [index, app] of apps.entries()) {
    for (const [position, id] of app.providers.entries()) check(['apps', index, 'providers', position], id);
  }
  for (const [index, route] of routes.entries()) {
    check(['routes', index, 'provider'], route.provider);
    for (const [position, id] of route.fallbacks.entries()) check(['routes', index, 'fallbacks', position], id);
  }
}

/** Payloads belong to the history, so they cannot be kept for longer than it is. */
function checkRetention(yaml: YamlFile, { retain_history, retain_payloads }: GatewayFile): void {
  if (retain_history === undefined || retain_history >= retain_payloads) return;
  const payloads = `retain_payloads (${Math.ceil(retain_payloads / DAY)}d)`;
  yaml.complain(['retain_history'], `must be at least ${payloads}. Raise it, or lower retain_payloads.`);
}

function checkLive(yaml: YamlFile, gateway: GatewayFile, liveId: string): void {
  if (!gateway.public_url.startsWith('https://'))
    yaml.complain(['public_url'], `must use https, as account ${liveId} is live.`);
  if (!gateway.database_url) {
    yaml.complain(
      ['database_url'],
      `is required, as account ${liveId} is live and the embedded database is for test mode only.`,
    );
  }
  if (!gateway.data_keys) {
    yaml.complain(
      ['data_keys'],
      `is required, as account ${liveId} is live. \`openssl rand -hex 32\` makes one. Keep a copy apart from the database's backups.`,
    );
  }
}

/** `ids` names every account that has a file, while `accounts` has only those whose file could be read. */
export function checkGateway(yaml: YamlFile, gateway: GatewayFile, accounts: RoutedAccount[], ids: string[]): void {
  const live = accounts.find(({ mode }) => mode === 'live');
  checkApps(yaml, gateway, live !== undefined);
  checkAccountNames(yaml, gateway, ids);
  checkRoutes(yaml, gateway.routes, accounts);
  checkRetention(yaml, gateway);
  if (live) checkLive(yaml, gateway, live.id);
}
