import { expect, test } from '@jest/globals';
import { Keyring, keyIdOf, NO_KEY } from '../../src/db/keyring.js';

const [OLD, NEW] = ['o', 'n'].map((letter) => letter.repeat(32));

test('the first key seals, and any opens', () => {
  const [before, during, after] = [[OLD], [NEW, OLD], [NEW]].map((keys) => new Keyring(keys));
  const sealed = before.seal('Wanjikũ', 'row 1');
  expect(sealed.includes('Wanjik')).toBe(false);
  expect(during.open(sealed, 'row 1')).toBe('Wanjikũ');
  expect(after.open(during.seal('Wanjikũ', 'row 1'), 'row 1')).toBe('Wanjikũ');
  expect(() => after.open(sealed, 'row 1')).toThrow(`key ${before.first.id}, which is not in data_keys`);
  expect(during.hashes('phone', '1')).toContainEqual(before.hash('phone', '1'));
  expect(after.hashes('phone', '1')).not.toContainEqual(before.hash('phone', '1'));
  expect(after.hash('phone', '1')).not.toEqual(after.hash('document', '1'));
});

test('a value that was moved, changed or cut short does not open', () => {
  const keyring = new Keyring([NEW]);
  const sealed = keyring.seal('secret', 'row 1');
  expect(() => keyring.open(sealed, 'row 2')).toThrow('belongs to another row');
  expect(() => keyring.open(sealed.subarray(0, 20), 'row 1')).toThrow('altered');
  sealed[sealed.length - 1] ^= 1;
  expect(() => keyring.open(sealed, 'row 1')).toThrow('altered');
});

test('what was stored before there was a key still opens', () => {
  const sealed = new Keyring().seal('secret', 'row 1');
  expect([keyIdOf(sealed), new Keyring([NEW]).open(sealed, 'row 1')]).toEqual([NO_KEY.id, 'secret']);
});
