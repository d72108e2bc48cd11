import type { Account } from '../accounts/account.js';
import { EVERY_WALLET, hindrance, holdsOn, type Standing } from '../accounts/standing.js';
import { formatMoney } from '../domain/money.js';
import { invalidField, Problem } from '../domain/problem.js';
import { firstSendOf } from '../domain/work/jobs.js';
import type { Gateway } from '../runtime/gateway.js';
import { banksIn, networksIn } from '../transfers/directory.js';
import { fetchBalances } from '../transfers/lookups.js';
import { lookUpRecipient } from '../transfers/recipients.js';
import { ENDPOINTS } from './contract/endpoints.js';
import type { recipientQuery } from './contract/queries.js';
import { queryOf } from './input.js';
import type { Call, Serve } from './serve.js';

const STARTED_BY_APPS = ['collection', 'payout', 'refund', 'capture', 'cancel'] as const;

type Started = (typeof STARTED_BY_APPS)[number];

/** Where an account has several wallets in a currency, a hold on any of them counts. */
function availabilityOf({ config }: Account, standing: Standing, name: Started, currencies: string[] | undefined) {
  const purpose = name === 'capture' || name === 'cancel' ? 'follow_up' : firstSendOf({ type: name });
  const isRefused = !config.enabled && (name === 'collection' || name === 'payout');
  const held = holdsOn(standing, purpose).flatMap(({ wallet }) => wallet || []);
  const currencyOf = (wallet: string) => wallet.slice(0, 3);
  const paused = standing.pauses.flatMap((pause) => (pause.purpose === purpose && pause.currency) || []);
  return (currencies ?? [...new Set([...held.map(currencyOf), ...paused]), null]).map((currency) => {
    const wallet = held.find((one) => currencyOf(one) === currency) ?? currency ?? EVERY_WALLET;
    const reason = isRefused ? 'provider_disabled' : (hindrance(standing, purpose, wallet) ?? null);
    return { currency, going_out: reason === null, reason };
  });
}

function describe(account: Account, standing: Standing) {
  const { id, config, provider, country } = account;
  const operations = STARTED_BY_APPS.flatMap((name) => {
    const operation = provider.operations[name];
    if (!operation) return [];
    const { needs = [], optional = [], currencies, banks, providerFields = {} } = operation;
    const described = {
      required_fields: name === 'payout' ? ['reference', ...needs] : needs,
      optional_fields: [...new Set([...optional, ...(banks?.length ? ['bank'] : [])])],
      currencies: currencies ?? null,
      provider_fields: Object.entries(providerFields).map(([field, { description, required = false }]) => ({
        name: field,
        description,
        required,
      })),
      availability: availabilityOf(account, standing, name, currencies),
    };
    return [[name, described] as const];
  });
  return {
    id,
    adapter: config.adapter.name,
    mode: config.mode,
    enabled: config.enabled,
    paused: standing.paused,
    country: country ?? null,
    operations: Object.fromEntries(operations),
    balance: provider.balance !== undefined,
    recipient_check: provider.checkRecipient !== undefined,
  };
}

export function providerRoutes(serve: Serve, gateway: Gateway): void {
  const accountsOf = (ctx: Call) => ctx.state.app.providers.flatMap((id) => gateway.setup.accounts.get(id) ?? []);

  function named(ctx: Call): Account {
    const account = accountsOf(ctx).find(({ id }) => id === ctx.params.id);
    if (!account) throw new Problem('not_found', 'This app has no such account. See GET /v1/providers.');
    return account;
  }

  serve(ENDPOINTS.listProviders, async (ctx) => {
    const described = accountsOf(ctx).map(async (account) =>
      describe(account, await gateway.gate.holds.of(account.id)),
    );
    return { data: await Promise.all(described) };
  });

  serve(ENDPOINTS.getBalance, async (ctx) => {
    const account = named(ctx);
    const { balances, at } = await fetchBalances(gateway, account);
    return {
      provider: account.id,
      balances: balances.map((one) => ({ amount: formatMoney(one), currency: one.currency })),
      as_of: at.toISOString(),
    };
  });

  function lookUp(ctx: Call, query: typeof recipientQuery, account?: Account) {
    const { bank_code: code, account_number, ...enquiry } = queryOf(ctx, query);
    if (!code !== !account_number)
      throw invalidField(code ? 'account_number' : 'bank_code', 'is required. Send both bank_code and account_number.');
    const bank = code && account_number ? { code, account_number } : undefined;
    return lookUpRecipient(gateway, ctx.state.app, { ...enquiry, bank }, account);
  }

  serve(ENDPOINTS.checkRecipient, async (ctx, { query }) => lookUp(ctx, query, named(ctx)));
  serve(ENDPOINTS.findRecipient, async (ctx, { query }) => lookUp(ctx, query));

  serve(ENDPOINTS.listBanks, async (ctx, { query }) => ({
    data: banksIn(accountsOf(ctx), queryOf(ctx, query).country),
  }));
  serve(ENDPOINTS.listNetworks, async (ctx, { query }) => ({
    data: networksIn(accountsOf(ctx), queryOf(ctx, query).country),
  }));
}
