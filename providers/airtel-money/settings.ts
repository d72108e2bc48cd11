import { z } from 'zod';
import { currencySetting, setting } from '../../src/adapter/index.js';
import { readRsaKey } from './crypto.js';

/** `airtel.africa` serves the countries that have no known host of their own. */
const MARKETS = {
  CD: { callingCode: '243', currency: 'CDF', domain: 'airtel.cd' },
  CG: { callingCode: '242', currency: 'XAF', domain: 'airtel.cg' },
  GA: { callingCode: '241', currency: 'XAF', domain: 'airtel.ga' },
  KE: { callingCode: '254', currency: 'KES', domain: 'airtelkenya.com' },
  MG: { callingCode: '261', currency: 'MGA', domain: 'airtel.mg' },
  MW: { callingCode: '265', currency: 'MWK', domain: 'airtel.mw' },
  NE: { callingCode: '227', currency: 'XOF', domain: 'airtel.africa' },
  NG: { callingCode: '234', currency: 'NGN', domain: 'airtel.africa' },
  RW: { callingCode: '250', currency: 'RWF', domain: 'airtel.co.rw' },
  SC: { callingCode: '248', currency: 'SCR', domain: 'airtel.africa' },
  TD: { callingCode: '235', currency: 'XAF', domain: 'airtel.td' },
  TZ: { callingCode: '255', currency: 'TZS', domain: 'airtel.co.tz' },
  UG: { callingCode: '256', currency: 'UGX', domain: 'airtel.ug' },
  ZM: { callingCode: '260', currency: 'ZMW', domain: 'airtel.co.zm' },
};

const rsaKey = setting("A fixed RSA public key from the portal, in base64. By default Airtel's current key is fetched.")
  .transform((base64, context) => {
    try {
      return readRsaKey(base64);
    } catch {
      context.addIssue("This is not an RSA public key. Copy all of it from Airtel's portal, or leave it out");
      return z.NEVER;
    }
  })
  .optional();

export const schema = z
  .strictObject({
    client_id: setting("The application's client id, from Airtel's developer portal."),
    client_secret: setting("The application's client secret."),
    country: z.enum(Object.keys(MARKETS) as (keyof typeof MARKETS)[]).describe("The wallet's country."),
    currency: currencySetting("The wallet's currency, where it is not the country's own.").optional(),
    pin: z
      .string()
      .regex(/^\d{4}$/, 'Give the four digits of the PIN')
      .optional()
      .describe("The payout wallet's PIN. Payouts need this or encrypted_pin."),
    encrypted_pin: setting('The PIN, already encrypted for Airtel.').optional(),
    public_key: rsaKey,
    rsa_padding: z
      .enum(['pkcs1', 'oaep-sha1', 'oaep-sha256'])
      .default('pkcs1')
      .describe('The padding for the PIN and for signing, as the portal gives it for your country.'),
    sign_requests: z.boolean().default(false).describe('Whether the application has message signing turned on.'),
    collection_version: z.enum(['v1', 'v2']).default('v2').describe('The API version for collections and refunds.'),
    payout_version: z.enum(['v1', 'v2', 'v3']).default('v2').describe('The API version for payouts.'),
    callback_secrets: z
      .array(setting("The application's private key for callbacks."))
      .default([])
      .describe("For callback authentication. Without one, callbacks go to the account's secret URL."),
  })
  .refine(({ pin, encrypted_pin }) => !(pin && encrypted_pin), {
    path: ['encrypted_pin'],
    error: 'Give pin or encrypted_pin, not both',
  })
  .transform((settings) => {
    const market = MARKETS[settings.country];
    const currency = settings.currency ?? market.currency;
    const airtelCurrency = settings.country === 'GA' && currency === 'XAF' ? 'CFA' : currency;
    return { ...settings, ...market, currency, airtelCurrency };
  });

export type Settings = z.infer<typeof schema>;
