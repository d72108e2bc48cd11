/** What pawaPay knows about networks: which one a number is on, and which are closed. */
import { type Closure, list, lookUp, type Phone, text } from '../../src/adapter/index.js';
import { type Account, get, post } from './account.js';

export async function predictNetwork(account: Account, phone: Phone): Promise<string | undefined> {
  const { json } = await post(account, '/v2/predict-provider', { phoneNumber: phone.digits });
  const predicted = text(json, 'provider');
  return account.settings.networks.find(({ code, country }) => code === predicted && country === phone.country)
    ?.network;
}

/** `DELAYED` is left out: pawaPay then queues a payout, and still pays it. */
export async function closures(account: Account): Promise<Closure[]> {
  const { networks, remittances } = account.settings;
  const operations: Record<string, Closure['operation']> = {
    DEPOSIT: 'collection',
    PAYOUT: 'payout',
    ...(remittances && { REMITTANCE: 'payout' }),
  };
  const providers = list(await get(account, '/v2/availability')).flatMap((country) => list(country, 'providers'));
  return providers.flatMap((provider) => {
    const row = networks.find(({ code }) => code === text(provider, 'provider'));
    const closed = list(provider, 'operationTypes')
      .filter((type) => text(type, 'status') === 'CLOSED')
      .flatMap((type) => lookUp(operations, text(type, 'operationType')) ?? []);
    return row
      ? [...new Set(closed)].map((operation) => ({ operation, country: row.country, network: row.network }))
      : [];
  });
}
