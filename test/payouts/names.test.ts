import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { matchNames } from '../../src/domain/names.js';
import { measure } from './name-pairs.js';

test.each([
  ['John Kamau', 'KAMAU JOHN MWANGI', 'match'],
  ['Dr. Adébáyọ̀ Ògúnlẹ́yẹ', 'OGUNLEYE ADEBAYO', 'match'],
  ["Mamadou N'Diaye", 'N DIAYE MAMADOU', 'match'],
  ['J. Kamau', 'JOHN MWANGI KAMAU', 'close'],
  ['Muhammad Sani', 'SANI MOHAMMED', 'close'],
  ['Aminata Diallo', 'AMINATA DIOP', 'no_match'],
  ['John Kamau', 'JOAN KAMAU', 'no_match'],
  ['Peter O. Odhiambo', 'PETER OTIENO', 'no_match'],
  ['Kamau', 'JOHN KAMAU', 'no_match'],
  ['J K', 'JOHN KAMAU', 'no_match'],
  ['John Kamau', '***', 'unavailable'],
  ['Mr', 'MR', 'unavailable'],
])('%s and %s: %s', (expected, holder, result) => {
  expect(matchNames(expected, holder)).toBe(result);
});

test.each([
  ['Used in tuning', false],
  ['Kept aside', true],
])('the manual has the error rates of the pairs: %s', (label, keptAside) => {
  const { same, stopped, different, paid } = measure(keptAside);
  const rate = (errors, all) => `${errors.length} of ${all} (${Math.round((100 * errors.length) / all)}%)`;
  const manual = readFileSync('docs/payouts.md', 'utf8').replace(/ +/g, ' ');
  expect(manual.split('\n')).toContain(`| ${label} | ${rate(paid, different)} | ${rate(stopped, same)} |`);
});
