import { randomUUID } from 'node:crypto';
import { expect } from '@jest/globals';
import Stripe from 'stripe';
import { keepTestsApart } from '../support/independent-tests.js';
import { useRig } from '../support/rig.js';
import { startWith } from './payments.js';

export const SECRET = 'whsec_simulated_stripe';
export const OLD_SECRET = 'whsec_the_one_before';
export const SILENT = { loseCallbacks: true };

export const card = {
  type: 'collection',
  provider: 'stripe',
  amount: '64.00',
  currency: 'GBP',
  payment_token: 'pm_card',
};

export const event = (type, object, more = {}) => ({
  id: `evt_${randomUUID()}`,
  livemode: false,
  type,
  data: { object },
  ...more,
});

export const sign = (payload, options = {}) =>
  Stripe.webhooks.generateTestHeaderString({ payload, secret: SECRET, ...options });

/** A rig with a Stripe account, whose hand-made events are signed by Stripe's own library. */
export function useStripe(otherAccounts = {}) {
  const rig = useRig({
    accounts: { stripe: { settings: { webhook_secrets: [SECRET, OLD_SECRET] } }, ...otherAccounts },
  });
  const sim = () => rig.sims.stripe;
  keepTestsApart(rig);
  const deliver = async (body, header = sign(body)) =>
    (await rig.http('POST', '/callbacks/stripe', { body, headers: { 'stripe-signature': header } })).status;

  const collect = (behaviour = {}, fields = {}) => startWith(rig, behaviour, { ...card, ...fields });

  return {
    rig,
    sim,
    deliver,
    collect,
    send: async (...parts) => expect(await deliver(JSON.stringify(event(...parts)))).toBe(200),
    postsOf: ({ key }) => sim().requests.filter(({ method, body }) => method === 'POST' && body.includes(key)),
    /** Keeps queries from settling a transfer, so that only the message under test can. */
    failQueries: () => sim().failNext('error', Infinity, ({ method }) => method === 'GET'),
  };
}
