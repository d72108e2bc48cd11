/**
 * The rules that span several fields of a request. They are not part of its schema, because a retry must get its
 * transfer even if these rules would refuse the request today.
 */
import { invalidField } from '../domain/problem.js';
import type { StartRequest } from './requests.js';

export const verifiesName = ({ verify_name, bank, name }: StartRequest): boolean =>
  verify_name ?? (bank !== undefined && name !== undefined);

/**
 * The countries where all account numbers have one length. Check digits are not tested, since some accounts are phone
 * numbers.
 */
const ACCOUNT_DIGITS: Record<string, number> = { NG: 10 };

export function checkCounterparty(
  request: Pick<StartRequest, 'type' | 'phone' | 'bank' | 'merchant' | 'country' | 'network'>,
): void {
  const { type, phone, bank, merchant, country, network } = request;
  if (!bank && !merchant) return;
  const field = bank ? 'bank' : 'merchant';
  if (type !== 'payout') throw invalidField(field, 'is only for a payout. Leave it out.');
  if (phone || (bank && merchant))
    throw invalidField(field, 'names a second payee. Send one of "phone", "bank" and "merchant".');
  if (!country) throw invalidField('country', `is required with "${field}". Send an ISO 3166 code, such as "NG".`);
  if (bank && network) throw invalidField('network', 'is for wallets. Leave it out of a bank payout.');
  const digits = ACCOUNT_DIGITS[country];
  if (bank && digits && !new RegExp(`^\\d{${digits}}$`).test(bank.account_number))
    throw invalidField('bank.account_number', `must be ${digits} digits in ${country}, with any leading zeros.`);
  if (merchant?.kind === 'pay_bill' && !merchant.account)
    throw invalidField(
      'merchant.account',
      'is required for a pay bill. Send the account that the business is to credit.',
    );
  if (merchant?.kind === 'till' && merchant.account)
    throw invalidField('merchant.account', 'is only for a pay bill. Leave it out for a till.');
}

/** Checks a start request's fields against one another. */
export function checkCombination(request: StartRequest): void {
  const { type, reference, verify_name, name } = request;
  if (type === 'payout' && !reference)
    throw invalidField('reference', 'is required for a payout, so that it is paid once.');
  checkCounterparty(request);
  if (verify_name && type !== 'payout') throw invalidField('verify_name', 'is only for a payout. Leave it out.');
  if (verifiesName(request) && !/[\p{L}\p{N}]/u.test(name ?? ''))
    throw invalidField('name', 'is required with "verify_name". Send the name that the holder should have.');
}
