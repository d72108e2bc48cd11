import { hash } from 'node:crypto';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Keyring } from '../../src/db/keyring.js';
import * as dictionaries from '../../src/store/dictionaries.js';
import { mentionsIn } from '../../src/store/mentions.js';
import { pack, unpack } from '../../src/store/packing.js';
import { seal, unseal } from '../../src/store/sealed.js';
import { NOTE_SUMMARY } from '../../src/store/sealed-columns.js';

/** The length and hash of the text that stored data refers to. Never change these. */
const RELEASED = {
  EVENT_TEXT: [887, 'bd2b64312c033548'],
  PAYLOAD_TEXT: [2285, 'e9511e4e2a88972d'],
  STATE_TEXT: [977, 'ac6845644af76c31'],
  SUMMARY_TEXT: [285, '0a5e1b9f8c56fdf2'],
};

test.each(Object.entries(dictionaries))('%s still ends with the text that stored data needs', (name, text) => {
  const [length, start] = RELEASED[name];
  expect(hash('sha256', text.subarray(-length)).slice(0, 16)).toBe(start);
});

test('a packed value opens after text is added at the start of its dictionary', () => {
  const text = 'pending → succeeded: a callback (success)';
  const longer = Buffer.concat([Buffer.from('Words of a later release. '), dictionaries.SUMMARY_TEXT]);
  expect(unpack(pack(text, dictionaries.SUMMARY_TEXT), longer)).toBe(text);
});

test.each([
  ['with a key', new Keyring(['a data key that is long enough for this test'])],
  ['without one', new Keyring()],
])('any text comes back as it was stored, %s', (_, keyring) => {
  const row = { transfer_id: 'tr_1' };
  const comesBack = (text) => {
    const stored = Buffer.from(seal(keyring, NOTE_SUMMARY, row, text).slice(2), 'hex');
    expect(unseal(keyring, NOTE_SUMMARY, row, stored)).toBe(text);
  };
  for (const text of ['', 'ÿþ', 'sealed:00000000:AAAA', 'a long body '.repeat(30_000)]) comesBack(text);
  fc.assert(fc.property(fc.string({ unit: 'grapheme', maxLength: 300 }), comesBack), { seed: 1 });
});

test("a provider's list is indexed for erasure, and our own list of exchanges is not", () => {
  const termsOf = (received) =>
    mentionsIn(JSON.stringify([{ received: JSON.stringify(received) }]), { transfer_id: 'tr_1' });
  expect(termsOf({ phone: '254711222333' })).toEqual([]);
  expect(termsOf([{ phone: '254711222333' }])).toContain('number 1222333');
});
