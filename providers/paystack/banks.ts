/** The banks that Paystack pays, and its codes for them. */
import { type BankMarket, sameCodes } from '../../src/adapter/index.js';

export const BANK_MARKETS: BankMarket[] = [
  {
    country: 'NG',
    currency: 'NGN',
    lookUp: true,
    codes: {
      ...sameCodes('011 023 032 033 035 044 050 057 058 068 070 076 082 101 214 215 221 232 301'),
      '090267': '50211',
      '090405': '50515',
      100004: '999992',
      100033: '999991',
    },
  },
  {
    country: 'GH',
    currency: 'GHS',
    lookUp: true,
    codes: sameCodes(`020100 030100 040100 050100 060100 080100 090100 100100 110100 120100 130100 140100 170100 180100
      190100 200100 210100 230100 240100 280100 330100 340100 360100`),
  },
  { country: 'KE', currency: 'KES', lookUp: false, codes: sameCodes('01 02 03 07 10 11 12 31 43 53 57 63 68 70 72') },
  {
    country: 'ZA',
    currency: 'ZAR',
    lookUp: false,
    codes: sameCodes('051001 198765 250655 430000 470010 580105 632005 678910 679000'),
  },
];

/** The `type` of a bank recipient is the country's clearing system. */
export const RECIPIENT_TYPES: Record<string, string> = { NG: 'nuban', GH: 'ghipss', KE: 'kepss', ZA: 'basa' };
