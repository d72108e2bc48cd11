/** What is particular to a payout to a pay bill or till. */
import { type Attempt, given, plainText, type TransferRequest, type Unfit } from '../../src/adapter/index.js';

export const B2B_PATH = '/mpesa/b2b/v1/paymentrequest';
const LONGEST_ACCOUNT = 13;

export function unfitMerchant({ country, merchant }: TransferRequest): Unfit | undefined {
  if (country !== 'KE') return { field: 'country', unfit: 'M-Pesa pays Kenyan pay bills and tills. Send KE.' };
  // Cutting it short would credit another of the business's customers.
  if ((merchant?.account?.length ?? 0) <= LONGEST_ACCOUNT) return undefined;
  const unfit = `M-Pesa takes at most ${LONGEST_ACCOUNT} characters. Ask the business for a shorter account number.`;
  return { field: 'merchant.account', unfit };
}

export function merchantFields({ key, request }: Attempt): object {
  const { kind, number, account } = given(request.merchant, 'merchant');
  return {
    CommandID: kind === 'till' ? 'BusinessBuyGoods' : 'BusinessPayBill',
    SenderIdentifierType: '4',
    // Safaricom's spelling.
    RecieverIdentifierType: '4',
    Amount: request.amount.amount,
    PartyB: number,
    AccountReference: account ?? key.slice(-LONGEST_ACCOUNT),
    Remarks: plainText(request.description, 100, 'Payout'),
  };
}
