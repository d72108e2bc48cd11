import { constants, createCipheriv, createPublicKey, type KeyObject, publicEncrypt, randomBytes } from 'node:crypto';
import { hmacMatches, parseJson, text } from '../../src/adapter/index.js';

const PADDINGS = {
  pkcs1: { padding: constants.RSA_PKCS1_PADDING },
  'oaep-sha1': { padding: constants.RSA_PKCS1_OAEP_PADDING, oaepHash: 'sha1' },
  'oaep-sha256': { padding: constants.RSA_PKCS1_OAEP_PADDING, oaepHash: 'sha256' },
};
export type Encrypt = (secret: string) => string;

/** Airtel hands out base64 DER. PEM lines around it do no harm. */
export function readRsaKey(base64: string): KeyObject {
  const key = Buffer.from(base64.replace(/-----[A-Z ]+-----/g, ''), 'base64');
  return createPublicKey({ key, format: 'der', type: 'spki' });
}

export function encryptWith(key: KeyObject, padding: keyof typeof PADDINGS): Encrypt {
  return (secret) => publicEncrypt({ key, ...PADDINGS[padding] }, Buffer.from(secret)).toString('base64');
}

/**
 * Airtel's "signature" is a copy of the body encrypted with a fresh AES key. That key is encrypted with its RSA key.
 */
export function signatureHeaders(body: Buffer, encrypt: Encrypt): Record<string, string> {
  const [key, iv] = [randomBytes(32), randomBytes(16)];
  const cipher = createCipheriv('aes-256-cbc', key, iv);
  return {
    'x-signature': Buffer.concat([cipher.update(body), cipher.final()]).toString('base64'),
    'x-key': encrypt(`${key.toString('base64')}:${iv.toString('base64')}`),
  };
}

const MAX_CALLBACK_BYTES = 4096;
const TRANSACTION = /"transaction"\s*:\s*(\{(?:[^{}"]|"(?:[^"\\]|\\.)*")*\})/;

/** Airtel does not say which bytes it hashes, so both readings in use are accepted. */
export function hashMatches(body: Buffer, secrets: string[]): boolean {
  const transaction = body.length <= MAX_CALLBACK_BYTES && TRANSACTION.exec(body.toString())?.[1];
  if (!transaction) return false;
  const compact = transaction.replace(/("(?:[^"\\]|\\.)*")|\s+/g, '$1');
  const hash = text(parseJson(body), 'hash');
  return [transaction, `{"transaction":${compact}}`].some((message) =>
    hmacMatches(hash, message, secrets, { hash: 'sha256', encoding: 'base64' }),
  );
}
