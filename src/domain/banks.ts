/**
 * The one directory of banks. A bank has one code whichever account pays it: its national clearing code where there is
 * one. Providers have codes of their own, and each adapter maps ours to its provider's.
 */
export type Bank = { country: string; code: string; name: string };

const TABLE: Record<string, [code: string, name: string][]> = {
  // Each bank's sort code in the GhIPSS clearing system.
  GH: [
    ['020100', 'Standard Chartered Bank Ghana'],
    ['030100', 'Absa Bank Ghana'],
    ['040100', 'GCB Bank'],
    ['050100', 'National Investment Bank'],
    ['060100', 'United Bank for Africa Ghana'],
    ['080100', 'Agricultural Development Bank'],
    ['090100', 'Société Générale Ghana'],
    ['100100', 'Universal Merchant Bank'],
    ['110100', 'Republic Bank Ghana'],
    ['120100', 'Zenith Bank Ghana'],
    ['130100', 'Ecobank Ghana'],
    ['140100', 'CalBank'],
    ['170100', 'First Atlantic Bank'],
    ['180100', 'Prudential Bank'],
    ['190100', 'Stanbic Bank Ghana'],
    ['200100', 'FirstBank Ghana'],
    ['210100', 'Bank of Africa Ghana'],
    ['230100', 'Guaranty Trust Bank Ghana'],
    ['240100', 'Fidelity Bank Ghana'],
    ['280100', 'Access Bank Ghana'],
    ['330100', 'First National Bank Ghana'],
    ['340100', 'Consolidated Bank Ghana'],
    ['360100', 'OmniBSIC Bank'],
  ],
  // The two digits that begin a sort code.
  KE: [
    ['01', 'KCB Bank Kenya'],
    ['02', 'Standard Chartered Bank Kenya'],
    ['03', 'Absa Bank Kenya'],
    ['07', 'NCBA Bank Kenya'],
    ['10', 'Prime Bank'],
    ['11', 'Co-operative Bank of Kenya'],
    ['12', 'National Bank of Kenya'],
    ['31', 'Stanbic Bank Kenya'],
    ['43', 'Ecobank Kenya'],
    ['53', 'Guaranty Trust Bank Kenya'],
    ['57', 'I&M Bank'],
    ['63', 'Diamond Trust Bank'],
    ['68', 'Equity Bank Kenya'],
    ['70', 'Family Bank'],
    ['72', 'Gulf African Bank'],
  ],
  // The central bank's three digits, or else the six that NIBSS gives an institution.
  NG: [
    ['011', 'First Bank of Nigeria'],
    ['023', 'Citibank Nigeria'],
    ['032', 'Union Bank of Nigeria'],
    ['033', 'United Bank for Africa'],
    ['035', 'Wema Bank'],
    ['044', 'Access Bank'],
    ['050', 'Ecobank Nigeria'],
    ['057', 'Zenith Bank'],
    ['058', 'Guaranty Trust Bank'],
    ['068', 'Standard Chartered Bank Nigeria'],
    ['070', 'Fidelity Bank'],
    ['076', 'Polaris Bank'],
    ['082', 'Keystone Bank'],
    ['101', 'Providus Bank'],
    ['214', 'First City Monument Bank'],
    ['215', 'Unity Bank'],
    ['221', 'Stanbic IBTC Bank'],
    ['232', 'Sterling Bank'],
    ['301', 'Jaiz Bank'],
    ['090267', 'Kuda Microfinance Bank'],
    ['090405', 'Moniepoint Microfinance Bank'],
    ['100004', 'OPay'],
    ['100033', 'PalmPay'],
  ],
  // Universal branch codes.
  ZA: [
    ['051001', 'Standard Bank'],
    ['198765', 'Nedbank'],
    ['250655', 'First National Bank'],
    ['430000', 'African Bank'],
    ['470010', 'Capitec Bank'],
    ['580105', 'Investec Bank'],
    ['632005', 'Absa Bank'],
    ['678910', 'TymeBank'],
    ['679000', 'Discovery Bank'],
  ],
};

export const BANKS: Bank[] = Object.entries(TABLE).flatMap(([country, rows]) =>
  rows.map(([code, name]) => ({ country, code, name })),
);

const BY_CODE = new Map(BANKS.map((bank) => [`${bank.country} ${bank.code}`, bank]));

export const findBank = (country: string | undefined, code: string): Bank | undefined =>
  BY_CODE.get(`${country} ${code}`);
