/** An account's settings, and the calls that are made with them. Each of MTN's products has its own credentials. */
import { z } from 'zod';
import {
  accessToken,
  basic,
  bodyOf,
  currencySetting,
  given,
  type HttpReply,
  type HttpRequest,
  type Kit,
  setting,
  type TokenSource,
} from '../../src/adapter/index.js';

const credentials = z.strictObject({
  subscription_key: setting("The product's subscription key."),
  api_user: setting('The API user, a UUID.'),
  api_key: setting("The API user's key."),
});

export const settings = z
  .strictObject({
    target_environment: setting("MTN's name for the country, such as mtncameroon, or sandbox."),
    currency: currencySetting("The wallet's currency. MTN's sandbox takes only EUR."),
    collection: credentials.optional().describe('Turns on collections.'),
    disbursement: credentials.optional().describe('Turns on payouts and refunds.'),
    remittance: credentials.optional().describe('Turns on payouts that name their sender.'),
    callbacks: z.boolean().default(true).describe("False where public_url is not the API user's callback host."),
  })
  .refine(
    ({ collection, disbursement, remittance }) => collection ?? disbursement ?? remittance,
    'Give the credentials of at least one of collection, disbursement and remittance',
  );

export type Settings = z.output<typeof settings>;
export type Account = { settings: Settings; kit: Kit };
export type Product = (typeof PRODUCTS)[number];
/** The first of these that is configured is used for the balance and the recipient check. */
export const PRODUCTS = ['disbursement', 'remittance', 'collection'] as const;

export function tokenFor(settings: Settings, product: Product): TokenSource {
  const { subscription_key, api_user, api_key } = given(settings[product], `${product} credentials`);
  const headers = {
    authorization: basic(api_user, api_key),
    'ocp-apim-subscription-key': subscription_key,
  };
  return accessToken(product, { method: 'POST', path: `/${product}/token/`, headers });
}

export function call({ settings, kit }: Account, product: Product, request: HttpRequest): Promise<HttpReply> {
  return kit.http({
    ...request,
    path: `/${product}${request.path}`,
    token: tokenFor(settings, product),
    headers: {
      ...request.headers,
      'ocp-apim-subscription-key': settings[product]?.subscription_key,
      'x-target-environment': settings.target_environment,
    },
  });
}

export const answerOf = (reply: HttpReply) => bodyOf(reply, 'code', 'message');
