/**
 * The one directory of banks. A bank has one code whichever account pays it: its national clearing code where there is
 * one. Providers have codes of their own, and each adapter maps ours to its provider's.
 */
export type Bank = { country: string; code: string; name: string };

const TABLE: Record<string, [code: string, name: string][]> = {
  NG: [
    ['011', 'First Bank of Nigeria'],
    ['032', 'Union Bank of Nigeria'],
    ['033', 'United Bank for Africa'],
    ['035', 'Wema Bank'],
    ['044', 'Access Bank'],
    ['050', 'Ecobank Nigeria'],
    ['057', 'Zenith Bank'],
    ['058', 'Guaranty Trust Bank'],
    ['070', 'Fidelity Bank'],
    ['076', 'Polaris Bank'],
    ['082', 'Keystone Bank'],
    ['214', 'First City Monument Bank'],
    ['221', 'Stanbic IBTC Bank'],
    ['232', 'Sterling Bank'],
  ],
};

export const BANKS: Bank[] = Object.entries(TABLE).flatMap(([country, rows]) =>
  rows.map(([code, name]) => ({ country, code, name })),
);

const BY_CODE = new Map(BANKS.map((bank) => [`${bank.country} ${bank.code}`, bank]));

export const findBank = (country: string | undefined, code: string): Bank | undefined =>
  BY_CODE.get(`${country} ${code}`);
