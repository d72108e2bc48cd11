/** How an adapter maps the gateway's bank codes to its provider's. */
import { z } from 'zod';
import { type Bank, findBank } from '../domain/banks.js';
import type { BankAccount } from '../domain/request.js';
import type { Unfit } from './contract.js';
import { countrySetting, currencySetting, given, setting } from './translate.js';

export type MappedBank = Bank & { currency: string; provider_code: string; lookUp: boolean };

/** `codes` goes from our code to the provider's. `lookUp` says whether the provider names holders in the country. */
export type BankMarket = { country: string; currency: string; lookUp: boolean; codes: Record<string, string> };

/** For the banks that a provider knows by our code, or by our code after a prefix. */
export const sameCodes = (codes: string, prefix = ''): Record<string, string> =>
  Object.fromEntries(codes.split(/\s+/).map((code) => [code, prefix + code]));

const addedBank = z.strictObject({
  country: countrySetting('The two-letter code of its country.'),
  code: setting('What an app sends as `bank.code`: the national clearing code, where there is one.').regex(
    /^[\w-]{1,20}$/,
    'Use at most 20 letters, digits and dashes.',
  ),
  name: setting("Its name. Leave it out for a bank in the gateway's directory.").optional(),
  currency: currencySetting('The currency that it is paid in.'),
  provider_code: setting("The code in the provider's own list of banks."),
});

const banksOf = ({ codes, ...market }: BankMarket): MappedBank[] =>
  Object.entries(codes).map(([code, provider_code]) => ({
    ...market,
    ...given(findBank(market.country, code), `bank ${code} in the directory`),
    provider_code,
  }));

/** A code must name one bank, and a bank have one code, or a fallback could pay another bank. */
function mistakeIn({ country, code, name, provider_code }: z.infer<typeof addedBank>, others: MappedBank[]) {
  const listed = findBank(country, code);
  if (!listed && !name) return `The directory has no bank ${code} in ${country}. Give its name`;
  if (listed && name && name.toLowerCase() !== listed.name.toLowerCase())
    return `${code} is ${listed.name} in ${country}. Leave the name out, or use another code`;
  const twin = others.find((bank) => bank.country === country && bank.provider_code === provider_code);
  return twin && `${provider_code} is already the provider's code for ${twin.name}. Pay it as ${twin.code}`;
}

/** The setting `banks`. Its value is the account's whole list: the rows of `markets`, and those that the file adds. */
export const banksSetting = (markets: BankMarket[]) =>
  z
    .array(addedBank)
    .default([])
    .transform((added, context) => {
      let banks = markets.flatMap(banksOf);
      for (const [index, row] of added.entries()) {
        const { country, code } = row;
        const others = banks.filter((bank) => bank.country !== country || bank.code !== code);
        const message = mistakeIn(row, others);
        if (message) context.addIssue({ code: 'custom', path: [index], message });
        const lookUp = markets.some((market) => market.country === country && market.lookUp);
        banks = [...others, { ...row, name: findBank(country, code)?.name ?? row.name ?? code, lookUp }];
      }
      return banks;
    })
    .describe('Banks to add to the built-in table, or to correct in it.');

export function chooseBank(
  banks: MappedBank[],
  { country, bank }: { country?: string | undefined; bank?: BankAccount | undefined },
  currency?: string,
): MappedBank | Unfit {
  const found = banks.find((one) => one.country === country && one.code === bank?.code);
  if (!found)
    return { field: 'bank.code', unfit: `This account does not pay it. See GET /v1/banks?country=${country}.` };
  if ((currency ?? found.currency) === found.currency) return found;
  return { field: 'currency', unfit: `${found.name} is paid in ${found.currency}, not ${currency}.` };
}

/** Our code for a bank that the provider names. Undefined if countries that share the currency both have that code. */
export function ourBankCode(banks: MappedBank[], currency: string | undefined, providerCode: string | undefined) {
  const [found, another] = banks.filter((bank) => bank.currency === currency && bank.provider_code === providerCode);
  return another ? undefined : found?.code;
}
