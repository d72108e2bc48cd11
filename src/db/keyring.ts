/** Encryption and keyed hashes under `data_keys`, for what the database alone must not give away. */
import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from 'node:crypto';

const ID_BYTES = 4;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** AES-256-GCM. The result opens only with the same `context`, so it cannot be moved to another row. */
export function encrypt(key: Buffer, value: string, context = ''): Buffer {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv('aes-256-gcm', key, nonce).setAAD(Buffer.from(context));
  const secret = Buffer.concat([cipher.update(value), cipher.final()]);
  return Buffer.concat([nonce, cipher.getAuthTag(), secret]);
}

export function decrypt(key: Buffer, sealed: Buffer, context = ''): string {
  const tagEnd = NONCE_BYTES + TAG_BYTES;
  const decipher = createDecipheriv('aes-256-gcm', key, sealed.subarray(0, NONCE_BYTES), { authTagLength: TAG_BYTES });
  decipher.setAAD(Buffer.from(context)).setAuthTag(sealed.subarray(NONCE_BYTES, tagEnd));
  return Buffer.concat([decipher.update(sealed.subarray(tagEnd)), decipher.final()]).toString();
}

/** One of `data_keys`. The secret itself is never used: each purpose has a key that is derived from it. */
export class DataKey {
  /** Eight hex digits. It may be stored and shown. */
  readonly id: string;
  readonly #secret: string;
  readonly #subkeys = new Map<string, Buffer>();

  constructor(secret: string) {
    this.#secret = secret;
    this.id = this.subkey('key id').toString('hex', 0, ID_BYTES);
  }

  subkey(purpose: string): Buffer {
    const subkey = this.#subkeys.get(purpose) ?? Buffer.from(hkdfSync('sha256', this.#secret, 'momogate', purpose, 32));
    this.#subkeys.set(purpose, subkey);
    return subkey;
  }

  hash(purpose: string, value: string): Buffer {
    return createHmac('sha256', this.subkey(`hash ${purpose}`))
      .update(value)
      .digest();
  }
}

/**
 * Stands in while `data_keys` is not set, which only test mode allows. It is no secret and protects nothing. Every
 * keyring holds it last, so that what was stored before there was a key still opens.
 */
export const NO_KEY = new DataKey('no data key is set');

export class CannotOpen extends Error {}

/** A sealed value starts with the id of its key, so SQL can find it with `substring(sealed for 4)`. */
export const keyIdOf = (sealed: Buffer): string => sealed.toString('hex', 0, ID_BYTES);

/** The first key seals, and any opens. */
export class Keyring {
  readonly first: DataKey;
  readonly keys: DataKey[];

  constructor(secrets: string[] = []) {
    this.keys = [...secrets.map((secret) => new DataKey(secret)), NO_KEY];
    this.first = this.keys[0] ?? NO_KEY;
  }

  withId(id: string): DataKey | undefined {
    return this.keys.find((key) => key.id === id);
  }

  /** `context` names the place where the value is kept, such as its table and row. It is no secret. */
  seal(value: string, context: string): Buffer {
    return Buffer.concat([Buffer.from(this.first.id, 'hex'), encrypt(this.first.subkey('seal'), value, context)]);
  }

  open(sealed: Buffer, context: string): string {
    const id = keyIdOf(sealed);
    const key = this.withId(id);
    if (!key) throw new CannotOpen(`Stored data is sealed under key ${id}, which is not in data_keys. Put it back.`);
    try {
      return decrypt(key.subkey('seal'), sealed.subarray(ID_BYTES), context);
    } catch {
      throw new CannotOpen(`The sealed value of ${context} has been altered, or belongs to another row.`);
    }
  }

  /** The hash to store. */
  hash(purpose: string, value: string): Buffer {
    return this.first.hash(purpose, value);
  }

  /** The hashes to search for: one under each key. */
  hashes(purpose: string, value: string): Buffer[] {
    return this.keys.map((key) => key.hash(purpose, value));
  }
}
