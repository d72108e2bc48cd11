/** The banks that Flutterwave pays, its codes for them, and what each country asks for beside the account. */
import {
  type BankMarket,
  chooseBank,
  type MappedBank,
  sameCodes,
  type TransferRequest,
  type Unfit,
} from '../../src/adapter/index.js';

export const BANK_MARKETS: BankMarket[] = [
  {
    country: 'NG',
    currency: 'NGN',
    lookUp: true,
    codes: sameCodes(`011 023 032 033 035 044 050 057 058 068 070 076 082 101 214 215 221 232 301
      090267 090405 100004 100033`),
  },
  {
    country: 'GH',
    currency: 'GHS',
    lookUp: true,
    codes: sameCodes('020100 030100 040100 060100 080100 120100 130100 140100 190100 230100 240100 280100', 'GH'),
  },
  { country: 'KE', currency: 'KES', lookUp: false, codes: sameCodes('01 03 11 43 57 63 68 70') },
  { country: 'ZA', currency: 'ZAR', lookUp: false, codes: { 250655: 'FNB' } },
];

const NEED_BRANCH = ['BJ', 'CD', 'CI', 'CM', 'GA', 'GH', 'MW', 'RW', 'SL', 'SN', 'TD', 'TZ', 'UG'];

/** `network` is the transfer's `account_bank`, as it is for a wallet. */
export function findBankRoute(banks: MappedBank[], request: TransferRequest): { network: string } | Unfit {
  const bank = chooseBank(banks, request, request.amount.currency);
  if ('unfit' in bank) return bank;
  const { country } = bank;
  if (country !== 'NG' && !request.name) {
    const fix = bank.lookUp ? 'Send it.' : 'Send it with "verify_name": false.';
    return { field: 'name', unfit: `A bank in ${country} needs the holder's name. ${fix}` };
  }
  if (NEED_BRANCH.includes(country) && !request.provider_fields?.branch_code) {
    const unfit = `A bank in ${country} needs it. Send the code from Flutterwave's list of the bank's branches.`;
    return { field: 'provider_fields.branch_code', unfit };
  }
  return { network: bank.provider_code };
}
