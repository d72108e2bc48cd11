/** The functions that expressions can call, besides CEL's own. */
import { createHash, createHmac } from 'node:crypto';
import { Environment } from '@marcbachmann/cel-js';
import countries from 'iso-3166-1';
import { DateTime, Info } from 'luxon';
import {
  AES_MODES,
  aesDecrypt,
  aesEncrypt,
  plainText,
  RSA_PADDINGS,
  rsaEncrypt,
  signWithKey,
} from '../../src/adapter/index.js';

/** A decimal that is to be sent as a JSON number. */
export class JsonNumber {
  constructor(readonly digits: string) {}
}

type Bytes = Uint8Array;
type AesMode = (typeof AES_MODES)[number];

/** The CEL library accepts a plain Uint8Array as bytes, but not a Buffer. */
const bytes = (buffer: Buffer): Bytes => Uint8Array.from(buffer);

const hmac = (hash: string, key: string | Bytes, text: string) => bytes(createHmac(hash, key).update(text).digest());

function alpha3(country: string): string {
  const code = country && countries.whereAlpha2(country)?.alpha3;
  if (code === undefined) throw new Error(`${country} has no three-letter code`);
  return code;
}

function inZone(iso: string, zone: string, pattern: string): string {
  const time = DateTime.fromISO(iso, { zone, locale: 'en-US' });
  if (iso && !time.isValid) throw new Error('in_zone needs an ISO 8601 time and a zone');
  return iso && time.toFormat(pattern);
}

export const functions = new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false })
  .registerType('JsonNumber', JsonNumber)
  .registerFunction('number(string): JsonNumber', (digits: string) => new JsonNumber(digits))
  .registerFunction('default(string, string): string', (value: string, otherwise: string) => value || otherwise)
  .registerFunction('cut(string, int): string', (value: string, max: bigint) =>
    value.slice(0, Number(max)).toWellFormed(),
  )
  .registerFunction('plain(string, int): string', (value: string, max: bigint) => plainText(value, Number(max), '', 0))
  .registerFunction('replace(string, string, string): string', (value: string, old: string, by: string) =>
    value.split(old).join(by),
  )
  .registerFunction('sorted(list<string>): list<string>', (values: string[]) => values.toSorted())
  .registerFunction('alpha3(string): string', alpha3)
  .registerFunction('in_zone(string, string, string): string', inZone)
  .registerFunction('from_base64(string): bytes', (text: string) => bytes(Buffer.from(text, 'base64')))
  .registerFunction('from_hex(string): bytes', (text: string) => bytes(Buffer.from(text, 'hex')))
  .registerFunction('hash(string, string): bytes', (hash: string, text: string) =>
    bytes(createHash(hash).update(text).digest()),
  )
  .registerFunction('hmac(string, string, string): bytes', hmac)
  .registerFunction('hmac(string, bytes, string): bytes', hmac)
  .registerFunction('sign(string, string, string): bytes', (hash: string, key: string, text: string) =>
    bytes(signWithKey(hash, key, text)),
  )
  .registerFunction(
    'rsa(string, string, string): bytes',
    (padding: keyof typeof RSA_PADDINGS, key: string, text: string) => bytes(rsaEncrypt(padding, key, text)),
  )
  .registerFunction('aes(string, bytes, bytes, string): bytes', (mode: AesMode, key: Bytes, iv: Bytes, text: string) =>
    bytes(aesEncrypt({ mode, key, iv }, text)),
  )
  .registerFunction(
    'from_aes(string, bytes, bytes, bytes): string',
    (mode: AesMode, key: Bytes, iv: Bytes, sealed: Bytes) => aesDecrypt({ mode, key, iv }, sealed),
  );

const CHOICES: Record<string, readonly string[]> = {
  rsa: Object.keys(RSA_PADDINGS),
  aes: AES_MODES,
  from_aes: AES_MODES,
};

function isHash(name: string): boolean {
  try {
    return Boolean(createHash(name));
  } catch {
    return false;
  }
}

/**
 * Checks a function's literal arguments when the definition is loaded, so that a mistake does not wait for the first
 * payment. An argument that is not a literal is passed as undefined.
 */
export function argumentMistake(name: string, [first, second]: unknown[]): string | undefined {
  if (name === 'in_zone' && typeof second === 'string' && !Info.normalizeZone(second).isValid)
    return `${second} is not a time zone. Write one such as Africa/Nairobi or UTC.`;
  if (typeof first !== 'string') return undefined;
  if (['hash', 'hmac', 'sign'].includes(name) && !isHash(first))
    return `${first} is not a hash. Write one such as sha256.`;
  const choices = Object.hasOwn(CHOICES, name) ? CHOICES[name] : undefined;
  return choices && !choices.includes(first) ? `Start ${name} with one of: ${choices.join(', ')}.` : undefined;
}
