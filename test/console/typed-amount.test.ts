import { expect, test } from '@jest/globals';
import { typedAmount } from '../../src/console/typed-amount.js';

test.each([
  ['15.000', 'XAF', 15000n],
  ['15,000', 'XAF', 15000n],
  ['xaf 15 000', 'XAF', 15000n],
  ['15000.00', 'XAF', 15000n],
  ['1,500', 'KES', 150000n],
  ['\u202a1,500.50\u202c', 'KES', 150050n],
  ['1.500,50', 'KES', 150050n],
  ['15,5', 'KES', 1550n],
  ['1.500', 'TND', 1500n],
])('%j in %s is %d minor units', (text, currency, minor) => expect(typedAmount(text, currency)).toBe(minor));

test.each([
  ['1.500', 'KES', 'could be 1.5 or 1500'],
  ['1,500', 'TND', 'could be 1500 or 1.5'],
  ['USD 15', 'KES', 'must be in KES'],
  ['15k', 'KES', 'must be a figure'],
  ['(15)', 'KES', 'must be a figure'],
  ['1,50,0', 'KES', 'must be a figure'],
  ['15,5', 'XAF', 'XAF has 0 decimals'],
])('%j in %s is refused: %s', (text, currency, why) => expect(() => typedAmount(text, currency)).toThrow(why));
