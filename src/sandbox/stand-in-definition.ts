/** The stand-in's definition: a YAML provider that offers the same operations as the user's own account. */
import type { Operation, Provider } from '../adapter/contract.js';
import { TRANSFER_TYPES } from '../domain/observation.js';

export const STAND_IN_SECRETS = { api_key: 'stand-in-api-key', webhook_secret: 'stand-in-webhook-secret' };

const SENT = { reference: '{{ our_ref }}', amount: '{{ amount }}', currency: '{{ currency }}' };
const PARTY = { phone: '{{ phone.digits }}', email: '{{ email }}' };
const READ = { our_ref: 'reference', their_ref: 'id', status: 'status', amount: 'amount', currency: 'currency' };

export const offeredBy = ({ operations }: Provider) =>
  TRANSFER_TYPES.flatMap((kind) => {
    const operation = operations[kind];
    return operation ? [{ kind, operation }] : [];
  });

/** A collection that needs no phone number cannot prompt a phone, so it is paid on a page. */
export const isPaidOnPage = (kind: string, { needs }: Operation): boolean =>
  kind === 'collection' && !needs?.includes('phone');

/**
 * Copies the networks, banks and provider fields of the user's account, so that the stand-in accepts the same requests.
 */
function reach({ networks, banks = [], providerFields = {} }: Operation): object {
  const byCountry: Record<string, Record<string, object>> = {};
  for (const { country, code, name } of banks) (byCountry[country] ??= {})[code] = { code, name };
  const fields = Object.entries(providerFields).map(([name, { description, required }]) => [
    name,
    { about: description, required },
  ]);
  return {
    networks: networks && [...new Set(networks.map(({ network }) => network))],
    provider_fields: Object.fromEntries(fields),
    ...(banks.length > 0 && { banks: byCountry, insist: { countries: 'It moves no money.' } }),
  };
}

function section(kind: string, operation: Operation): object {
  const { needs, banks = [] } = operation;
  const bank = banks.length > 0 && { bank: '{{ bank.code }}', account: '{{ bank.account_number }}' };
  // `page` is read only where the stand-in sends one, because a reply that lacks an expected page is an error.
  const read = { ...READ, receipt: 'receipt', code: 'code', ...(isPaidOnPage(kind, operation) && { page: 'page' }) };
  const rest =
    kind === 'refund' ? { payment: '{{ payment.their_ref }}' } : { ...PARTY, return_url: '{{ return_url }}' };
  return {
    needs,
    currencies: operation.currencies,
    ...reach(operation),
    create: {
      post: `/${kind}s`,
      json: { ...SENT, ...rest, ...bank },
      duplicate: { http_status: 409 },
      refused: { http_status: [400, 401] },
      retry_later: { http_status: 429 },
      resend: { same_ref_for: '30d' },
      read,
    },
    status: { get: `/${kind}s/{{ our_ref }}`, not_found: { http_status: 404 }, read },
    callback: { when: { kind }, read },
    statuses: Object.fromEntries(['pending', 'succeeded', 'failed', 'reversed'].map((status) => [status, status])),
    failures: { no_float: 'provider_float_low', declined: 'declined_by_provider', not_refundable: 'not_refundable' },
  };
}

/** The settings of an account with the adapter `declarative`. */
export function standInSettings(provider: Provider): Record<string, unknown> {
  const offered = offeredBy(provider);
  const definition = {
    title: 'Generic stand-in',
    country: provider.country,
    // The account's base_url, which is its simulator's, takes the place of this.
    base_url: 'http://127.0.0.1',
    auth: { headers: { Authorization: 'Bearer {{ settings.api_key }}' } },
    currencies: [...new Set(offered.flatMap(({ operation }) => operation.currencies ?? []))],
    amounts: { unit: 'major' },
    ...Object.fromEntries(offered.map(({ kind, operation }) => [kind, section(kind, operation)])),
    callbacks: { signature: { scheme: 'hmac', header: 'x-signature', secret: 'webhook_secret' } },
  };
  return { definition, ...STAND_IN_SECRETS };
}
