import type { Layout } from '../src/adapter/statement.js';
import { airtelMoneyStatements } from './airtel-money/statement.js';
import { checkoutComStatements } from './checkout-com/statement.js';
import { flutterwaveStatements } from './flutterwave/statement.js';
import { mpesaStatements } from './mpesa/statement.js';
import { mtnMomoStatements } from './mtn-momo/statement.js';
import { pawapayStatements } from './pawapay/statement.js';
import { paystackStatements } from './paystack/statement.js';
import { stripeStatements } from './stripe/statement.js';

const OWN: Record<string, Layout[]> = {
  mpesa: mpesaStatements,
  'mtn-momo': mtnMomoStatements,
  'airtel-money': airtelMoneyStatements,
  pawapay: pawapayStatements,
  paystack: paystackStatements,
  flutterwave: flutterwaveStatements,
  stripe: stripeStatements,
  'checkout-com': checkoutComStatements,
};

const foreignTo = (own: Layout[]): Layout[] =>
  Object.values(OWN).flatMap((layouts) => (layouts === own ? [] : layouts.map((each) => ({ ...each, foreign: true }))));

/**
 * The layouts to try, by adapter name. A file is read with the layout that matches most of its header, and the earlier
 * one wins a tie. Other providers' layouts are included, so that a file from the wrong provider is recognised.
 */
export const statementLayouts: Record<string, Layout[]> = Object.fromEntries(
  Object.entries(OWN).map(([adapter, own]) => [adapter, [...own, ...foreignTo(own)]]),
);
