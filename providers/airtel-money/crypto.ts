import { type KeyObject, publicEncrypt, randomBytes } from 'node:crypto';
import { aesEncrypt, hmacMatches, parseJson, publicKeyFrom, RSA_PADDINGS, text } from '../../src/adapter/index.js';

export type Encrypt = (secret: string) => string;

/** Airtel hands out base64 DER. PEM lines around it do no harm. */
export const readRsaKey = (base64: string): KeyObject => publicKeyFrom(base64.replace(/-----[A-Z ]+-----/g, ''));

export function encryptWith(key: KeyObject, padding: keyof typeof RSA_PADDINGS): Encrypt {
  return (secret) => publicEncrypt({ key, ...RSA_PADDINGS[padding] }, Buffer.from(secret)).toString('base64');
}

/**
 * Airtel's "signature" is a copy of the body encrypted with a fresh AES key. That key is encrypted with its RSA key.
 */
export function signatureHeaders(body: string, encrypt: Encrypt): Record<string, string> {
  const [key, iv] = [randomBytes(32), randomBytes(16)];
  return {
    'x-signature': aesEncrypt({ mode: 'cbc', key, iv }, body).toString('base64'),
    'x-key': encrypt(`${key.toString('base64')}:${iv.toString('base64')}`),
  };
}

const MAX_CALLBACK_BYTES = 4096;
const TRANSACTION = /"transaction"\s*:\s*(\{(?:[^{}"]|"(?:[^"\\]|\\.)*")*\})/;

/** Airtel does not say which bytes it hashes, so the transaction is tried both alone and inside its outer object. */
export function hashMatches(body: Buffer, secrets: string[]): boolean {
  const transaction = body.length <= MAX_CALLBACK_BYTES && TRANSACTION.exec(body.toString())?.[1];
  if (!transaction) return false;
  const compact = transaction.replace(/("(?:[^"\\]|\\.)*")|\s+/g, '$1');
  const hash = text(parseJson(body), 'hash');
  return [transaction, `{"transaction":${compact}}`].some((message) =>
    hmacMatches(hash, message, secrets, { hash: 'sha256', encoding: 'base64' }),
  );
}
