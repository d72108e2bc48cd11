/** Encryption and public-key signatures. A key is PEM, or the bare base64 that many dashboards show. */
import {
  type CipherGCMTypes,
  constants,
  createCipheriv,
  createDecipheriv,
  createPrivateKey,
  createPublicKey,
  type KeyObject,
  publicEncrypt,
  sign,
  verify,
} from 'node:crypto';

const isPem = (key: string) => key.includes('-----BEGIN');

/** A certificate will do too. */
export const publicKeyFrom = (key: string): KeyObject =>
  createPublicKey(isPem(key) ? key : { key: Buffer.from(key, 'base64'), format: 'der', type: 'spki' });

const privateKeyFrom = (key: string): KeyObject =>
  createPrivateKey(isPem(key) ? key : { key: Buffer.from(key, 'base64'), format: 'der', type: 'pkcs8' });

/** Ed25519 has its hash built in. */
const hashFor = (key: KeyObject, hash: string) => (key.asymmetricKeyType === 'ed25519' ? null : hash);

export function signWithKey(hash: string, privateKey: string, message: Buffer | string): Buffer {
  const key = privateKeyFrom(privateKey);
  return sign(hashFor(key, hash), Buffer.from(message), key);
}

export function keySignatureMatches(hash: string, publicKey: string, message: Buffer, signature: Buffer): boolean {
  const key = publicKeyFrom(publicKey);
  return verify(hashFor(key, hash), message, key, signature);
}

export const RSA_PADDINGS = {
  pkcs1: { padding: constants.RSA_PKCS1_PADDING },
  'oaep-sha1': { padding: constants.RSA_PKCS1_OAEP_PADDING, oaepHash: 'sha1' },
  'oaep-sha256': { padding: constants.RSA_PKCS1_OAEP_PADDING, oaepHash: 'sha256' },
};

export const rsaEncrypt = (padding: keyof typeof RSA_PADDINGS, publicKey: string, text: string): Buffer =>
  publicEncrypt({ key: publicKeyFrom(publicKey), ...RSA_PADDINGS[padding] }, Buffer.from(text));

export const AES_MODES = ['cbc', 'ecb', 'gcm'] as const;
type Aes = { mode: (typeof AES_MODES)[number]; key: Uint8Array; iv: Uint8Array };

const GCM_TAG_BYTES = 16;
const cipherName = ({ mode, key }: Aes) => `aes-${key.length * 8}-${mode}` as CipherGCMTypes;

/** The key's length chooses among AES-128, 192 and 256. GCM's tag comes last. */
export function aesEncrypt(aes: Aes, text: string): Buffer {
  const cipher = createCipheriv(cipherName(aes), aes.key, aes.iv);
  const parts = [cipher.update(text), cipher.final()];
  return Buffer.concat(aes.mode === 'gcm' ? [...parts, cipher.getAuthTag()] : parts);
}

export function aesDecrypt(aes: Aes, bytes: Uint8Array): string {
  const cipher = createDecipheriv(cipherName(aes), aes.key, aes.iv, { authTagLength: GCM_TAG_BYTES });
  const end = bytes.length - (aes.mode === 'gcm' ? GCM_TAG_BYTES : 0);
  if (aes.mode === 'gcm') cipher.setAuthTag(bytes.subarray(end));
  return Buffer.concat([cipher.update(bytes.subarray(0, end)), cipher.final()]).toString();
}
