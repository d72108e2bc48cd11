import { z } from 'zod';
import { countrySetting, currencySetting, type TransferRequest, type Unfit } from '../../src/adapter/index.js';

const decimals = z.enum(['0', '2']);

export const networkSchema = z.strictObject({
  code: z
    .string()
    .regex(/^[A-Z0-9_]+$/)
    .describe("pawaPay's provider code, such as MTN_MOMO_CMR."),
  country: countrySetting('The two-letter code of its country.'),
  network: z
    .string()
    .regex(/^[a-z0-9_-]+$/)
    .describe('What an app sends as `network`.'),
  currency: currencySetting('The ISO 4217 code.'),
  decimals: decimals.default('0').describe('How many decimals an amount may have.'),
  deposit_decimals: decimals.optional().describe('Where deposits allow fewer.'),
  approval: z.enum(['code', 'redirect']).optional().describe('Where the payer approves by a code or a link.'),
  dial: z.string().min(1).optional().describe("What the payer must dial, should pawaPay's configuration not say."),
});
type Network = z.infer<typeof networkSchema>;

type Quirks = Partial<Pick<Network, 'decimals' | 'deposit_decimals' | 'approval' | 'dial'>>;
const CENTS: Quirks = { decimals: '2' };
const CENTS_OUT: Quirks = { decimals: '2', deposit_decimals: '0' };

/** Decimals follow the operator and the operation, not the currency. */
const TABLE: [country: string, network: string, code: string, currency: string, quirks?: Quirks][] = [
  ['BF', 'moov', 'MOOV_BFA', 'XOF'],
  ['BF', 'orange', 'ORANGE_BFA', 'XOF', { approval: 'code' }],
  ['BJ', 'moov', 'MOOV_BEN', 'XOF'],
  ['BJ', 'mtn', 'MTN_MOMO_BEN', 'XOF'],
  ['CD', 'airtel', 'AIRTEL_COD', 'CDF', CENTS],
  ['CD', 'airtel', 'AIRTEL_COD', 'USD', CENTS],
  ['CD', 'orange', 'ORANGE_COD', 'CDF', CENTS],
  ['CD', 'orange', 'ORANGE_COD', 'USD', CENTS],
  ['CD', 'vodacom', 'VODACOM_MPESA_COD', 'CDF'],
  ['CD', 'vodacom', 'VODACOM_MPESA_COD', 'USD', CENTS],
  ['CG', 'airtel', 'AIRTEL_COG', 'XAF'],
  ['CG', 'mtn', 'MTN_MOMO_COG', 'XAF'],
  ['CI', 'mtn', 'MTN_MOMO_CIV', 'XOF', { dial: '*133#' }],
  ['CI', 'orange', 'ORANGE_CIV', 'XOF', { dial: '#120#' }],
  ['CI', 'wave', 'WAVE_CIV', 'XOF', { approval: 'redirect' }],
  ['CM', 'mtn', 'MTN_MOMO_CMR', 'XAF'],
  ['CM', 'orange', 'ORANGE_CMR', 'XAF'],
  ['ET', 'mpesa', 'MPESA_ETH', 'ETB', CENTS],
  ['GA', 'airtel', 'AIRTEL_GAB', 'XAF', CENTS],
  ['GH', 'airteltigo', 'AIRTELTIGO_GHA', 'GHS', CENTS],
  ['GH', 'mtn', 'MTN_MOMO_GHA', 'GHS', CENTS],
  ['GH', 'telecel', 'VODAFONE_GHA', 'GHS', CENTS],
  ['KE', 'mpesa', 'MPESA_KEN', 'KES', CENTS_OUT],
  ['LS', 'mpesa', 'MPESA_LSO', 'LSL', CENTS],
  ['MW', 'airtel', 'AIRTEL_MWI', 'MWK', CENTS],
  ['MW', 'tnm', 'TNM_MWI', 'MWK', CENTS],
  ['MZ', 'movitel', 'MOVITEL_MOZ', 'MZN', CENTS_OUT],
  ['MZ', 'vodacom', 'VODACOM_MOZ', 'MZN', CENTS],
  ['NG', 'airtel', 'AIRTEL_NGA', 'NGN'],
  ['NG', 'mtn', 'MTN_MOMO_NGA', 'NGN', CENTS],
  ['RW', 'airtel', 'AIRTEL_RWA', 'RWF'],
  ['RW', 'mtn', 'MTN_MOMO_RWA', 'RWF'],
  ['SL', 'orange', 'ORANGE_SLE', 'SLE', CENTS],
  ['SN', 'yas', 'FREE_SEN', 'XOF'],
  ['SN', 'orange', 'ORANGE_SEN', 'XOF', { dial: '#144#' }],
  ['SN', 'wave', 'WAVE_SEN', 'XOF', { approval: 'redirect' }],
  ['TZ', 'airtel', 'AIRTEL_TZA', 'TZS', CENTS],
  ['TZ', 'halotel', 'HALOTEL_TZA', 'TZS'],
  ['TZ', 'yas', 'TIGO_TZA', 'TZS'],
  ['TZ', 'vodacom', 'VODACOM_TZA', 'TZS'],
  ['UG', 'airtel', 'AIRTEL_OAPI_UGA', 'UGX'],
  ['UG', 'mtn', 'MTN_MOMO_UGA', 'UGX', CENTS],
  ['ZM', 'airtel', 'AIRTEL_OAPI_ZMB', 'ZMW', CENTS],
  ['ZM', 'mtn', 'MTN_MOMO_ZMB', 'ZMW', CENTS],
  ['ZM', 'zamtel', 'ZAMTEL_ZMB', 'ZMW', CENTS],
];

export const KNOWN_NETWORKS: Network[] = TABLE.map(([country, network, code, currency, quirks]) => ({
  country,
  network,
  code,
  currency,
  decimals: '0',
  ...quirks,
}));

/**
 * pawaPay names a wallet by its country's three letters, which also end the code of each network there. The gateway
 * names it by the country's two letters.
 */
export const walletNameOf = (networks: Network[], threeLetters: string): string | undefined =>
  networks.find(({ code }) => code.endsWith(`_${threeLetters}`))?.country;

const distinct = (values: string[]) => [...new Set(values)];

/** The first row that fits. Numbers move between operators, so the network is never guessed from a prefix. */
export function chooseNetwork(networks: Network[], { phone, network, amount }: TransferRequest): Network | Unfit {
  const local = networks.filter(({ country }) => country === phone?.country);
  const names = distinct(local.map((row) => row.network));
  if (names.length === 0) {
    return { field: 'phone', unfit: "This account has no network in that number's country. Add one to `networks`." };
  }
  const name = network ?? (names.length === 1 ? names[0] : undefined);
  const rows = local.filter((row) => row.network === name);
  if (rows.length === 0) return { field: 'network', unfit: `For this number, send network: ${names.join(' or ')}.` };
  const currencies = distinct(rows.map(({ currency }) => currency)).join(' or ');
  const unfit = { field: 'currency', unfit: `This wallet takes ${currencies}, not ${amount.currency}.` };
  return rows.find(({ currency }) => currency === amount.currency) ?? unfit;
}
