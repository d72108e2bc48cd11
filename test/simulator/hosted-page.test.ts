import { expect, test } from '@jest/globals';
import { priceOf } from '../../src/simulator/hosted-page.js';

test.each([
  ['gbp', 31_500n, 'GBP 31.50'],
  ['XOF', 7_500_000n, 'XOF 7500'],
])("the hosted page shows a price in %s with the currency's decimals", (currency, amount, shown) => {
  expect(priceOf({ currency, amount })).toBe(shown);
});
