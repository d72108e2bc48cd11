/** A made-up provider, which takes the place of one that has no simulator. It speaks no real provider's protocol. */
import { createHmac, randomUUID } from 'node:crypto';
import { type CountryCode, getExampleNumber } from 'libphonenumber-js';
import examples from 'libphonenumber-js/mobile/examples';
import type { Operation, Provider } from '../adapter/contract.js';
import {
  answer,
  type Exchange,
  type Flow,
  fromMajor,
  type Payment,
  type PaymentState,
  type Protocol,
  toMajor,
  type World,
  wireJson,
} from '../simulator/index.js';
import { isPaidOnPage, offeredBy, STAND_IN_SECRETS, standInSettings } from './stand-in-definition.js';

const STATUSES: Partial<Record<PaymentState, string>> = { unlisted: 'under_review', expired: 'failed' };

function flowOf(type: 'collection' | 'payout', operation: Operation, country = 'KE'): Flow {
  const { needs = [], currencies = [], networks, providerFields = {} } = operation;
  const phone = getExampleNumber(country as CountryCode, examples)?.number;
  const sender = { first_name: 'Ada', last_name: 'Example', country: 'GB' };
  const fields = { phone, country, sender, email: 'ada@example.com', name: 'Ada Example', description: 'Played' };
  const needed: [string, unknown][] = Object.entries({
    ...fields,
    recipient: sender,
    network: networks?.[0]?.network ?? 'mtn',
  }).filter(([name]) => needs.some((one) => one === name));
  const required = Object.keys(providerFields).filter((name) => providerFields[name]?.required);
  if (required.length > 0) needed.push(['provider_fields', Object.fromEntries(required.map((name) => [name, '1']))]);
  return {
    name: `stand-in ${type}`,
    request: { type, amount: '1500', currency: currencies[0] ?? '', ...Object.fromEntries(needed) },
    can: ['late_success', 'reverse'],
  };
}

const render = (payment: Payment, world: World) => ({
  kind: payment.kind,
  id: payment.id,
  reference: payment.key,
  status: STATUSES[payment.state] ?? payment.state,
  amount: toMajor(payment.amount),
  currency: payment.currency,
  receipt: payment.state === 'succeeded' ? payment.receipt : undefined,
  code: payment.state === 'failed' ? payment.cause : undefined,
  page: payment.waitsFor && payment.state === 'pending' ? world.pageUrl(payment) : undefined,
});

function create(ctx: Exchange, world: World, kind: Payment['kind'], operation: Operation): void {
  const { reference, currency, phone, email, return_url, ...body } = ctx.state.json;
  const amount = fromMajor(body.amount);
  if (!reference || !amount) return answer(ctx, 400, { code: 'invalid' });
  if (world.byKey(reference)) return answer(ctx, 409, { code: 'duplicate' });
  const parent = kind === 'refund' ? world.byId(body.payment) : undefined;
  if (kind === 'refund' && (!parent || amount > world.refundable(parent))) {
    return answer(ctx, 400, { code: 'not_refundable' });
  }
  const waitsFor = isPaidOnPage(kind, operation) ? 'page' : undefined;
  const details = {
    id: randomUUID(),
    key: reference,
    amount,
    currency,
    phone,
    account: body.account,
    hint: email,
    returnUrl: return_url,
  };
  answer(ctx, 201, render(world.accept(ctx, { ...details, kind, parent, waitsFor }), world));
}

/** `provider` is the user's own account, whose operations, currencies and required fields the stand-in takes on. */
export function standInFor(provider: Provider): Protocol {
  const offered = offeredBy(provider);
  return {
    settings: standInSettings(provider),
    flows: offered.flatMap(({ kind, operation }) =>
      kind === 'refund' ? [] : flowOf(kind, operation, provider.country),
    ),
    retriesCallbacks: true,
    serve(router, world) {
      const checkKey = (ctx: Exchange, next: () => Promise<unknown>) =>
        ctx.get('authorization') === `Bearer ${STAND_IN_SECRETS.api_key}` ? next() : answer(ctx, 401, {});
      for (const { kind, operation } of offered) {
        router.post(`/${kind}s`, checkKey, (ctx) => create(ctx, world, kind, operation));
        router.get(`/${kind}s/:reference`, checkKey, (ctx) => {
          const payment = world.byKey(ctx.params.reference ?? '');
          answer(ctx, payment ? 200 : 404, payment ? render(payment, world) : {});
        });
      }
    },
    callbacks(payment, _change, { world, forged }) {
      const body = wireJson(render(payment, world));
      const signature = createHmac('sha256', forged ? 'a guess' : STAND_IN_SECRETS.webhook_secret).update(body);
      const headers = { 'x-signature': signature.digest('hex') };
      return [{ body, headers: () => headers }];
    },
  };
}
