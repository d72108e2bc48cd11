/** Whom an account's operation can pay, or collect from: its networks, banks and merchants. No I/O. */
import type { Account } from '../accounts/account.js';
import type { Operation } from '../adapter/contract.js';
import { reachIn, takes } from '../adapter/reach.js';
import { findBank } from '../domain/banks.js';
import { carrierOf, findNetwork } from '../domain/networks.js';
import { isLandline, type Phone } from '../domain/phone.js';
import { invalidField, type Problem } from '../domain/problem.js';
import type { BankAccount, Merchant } from '../domain/request.js';

/** The wallet, bank account or merchant at the other end. A payment by card has none of them. */
export type Counterparty = {
  type: 'collection' | 'payout';
  country: string | undefined;
  phone?: Phone | undefined;
  bank?: BankAccount | undefined;
  merchant?: Merchant | undefined;
  network?: string | undefined;
  /** The app named the network, so it is binding. A derived one is a hint, since numbers move between carriers. */
  isStated: boolean;
};

const networksOf = (operation: Operation, country: string | undefined): string[] => [
  ...new Set(reachIn(operation, country).map(({ network }) => network)),
];

const isForWallets = (operation: Operation, country: string | undefined): boolean =>
  operation.networks ? networksOf(operation, country).length > 0 : (operation.needs?.includes('phone') ?? false);

const isCarrier = (country: string | undefined, network: string): boolean =>
  findNetwork(country, network)?.prefixes.length !== 0;

/** The carriers that the account would have to choose between. */
export function carriersOf({ provider }: Account, { type, country }: Counterparty): string[] {
  const operation = provider.operations[type];
  return operation ? networksOf(operation, country).filter((network) => isCarrier(country, network)) : [];
}

export const bankAt = ({ provider }: Account, { type, country, bank }: Counterparty) =>
  provider.operations[type]?.banks?.find((one) => one.country === country && one.code === bank?.code);

/**
 * Chooses the network for a transfer that states none. It is chosen once for the whole route, so that a fallback never
 * pays another wallet of the same number. `carrier` is the network that the number seems to be on.
 */
export function settleNetwork(operations: Operation[], country: string | undefined, carrier: string | undefined) {
  let ported: string | undefined;
  for (const operation of operations.filter((one) => isForWallets(one, country))) {
    const own = networksOf(operation, country);
    if (own.length === 0 || own.some((network) => network === carrier)) return carrier;
    const [only] = own;
    if (only === undefined || own.length > 1) continue;
    // This network is a wallet service and not a carrier, so a number on any carrier can have such a wallet.
    if (!isCarrier(country, only)) return only;
    ported ??= only;
  }
  return ported;
}

function networkRefusal(id: string, operation: Operation, other: Counterparty): Problem | undefined {
  const { country, network, phone, isStated } = other;
  const own = networksOf(operation, country);
  if (network === undefined || own.includes(network) || (!isStated && own.length === 0)) return undefined;
  if (!operation.networks && takes(operation, 'network')) return undefined;
  // A provider that is given only the number finds its carrier's wallet.
  if (!operation.networks && phone && isForWallets(operation, country) && carrierOf(phone) === network)
    return undefined;
  if (country === undefined) return invalidField('network', 'needs a "phone" to go with it. Add one, or leave it out.');
  if (own.length === 0)
    return invalidField(
      'network',
      `${id} reaches no network by name in ${country}. Leave it out, or use another account.`,
    );
  const cause = findNetwork(country, network) ? `${id} does not reach ${network}` : 'is not a network';
  return invalidField('network', `${cause} in ${country}. Send ${own.join(' or ')}, or use another account.`);
}

function bankRefusal(account: Account, operation: Operation, other: Counterparty): Problem | undefined {
  const { country, bank } = other;
  if (!bank || bankAt(account, other)) return undefined;
  if (!operation.banks?.some((one) => one.country === country))
    return invalidField('bank', `${account.id} pays no banks in ${country}. Use another account, or pay a "phone".`);
  const name = findBank(country, bank.code)?.name ?? 'a bank with this code';
  return invalidField('bank.code', `${account.id} does not pay ${name}. See GET /v1/banks?country=${country}.`);
}

/** Why the account cannot reach the counterparty. One that lacks the whole operation is refused when it is planned. */
export function reachRefusal(account: Account, other: Counterparty): Problem | undefined {
  const operation = account.provider.operations[other.type];
  if (!operation) return undefined;
  const { phone, country, merchant } = other;
  if (merchant && !takes(operation, 'merchant'))
    return invalidField('merchant', `${account.id} pays no pay bills or tills. Use another account.`);
  if (phone && !carrierOf(phone) && isForWallets(operation, country) && isLandline(phone))
    return invalidField('phone', "is a landline, which can have no wallet. Send the customer's mobile number.");
  return bankRefusal(account, operation, other) ?? networkRefusal(account.id, operation, other);
}

/** Whether the account's provider can say who holds this wallet or bank account. */
export function canLookUp(account: Account, other: Counterparty): boolean {
  const { provider } = account;
  if (other.bank) return provider.checkBankAccount !== undefined && bankAt(account, other)?.lookUp !== false;
  if (!other.phone || provider.checkRecipient === undefined) return false;
  const operation = provider.operations[other.type];
  const reach = operation && reachIn(operation, other.country).find(({ network }) => network === other.network);
  return reach?.lookUp !== false;
}
