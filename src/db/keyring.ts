/** Encryption and keyed hashes under `data_keys`, so that a copy of the database alone reveals no personal data. */
import {
  type CipherKey,
  createCipheriv,
  createDecipheriv,
  createHmac,
  createSecretKey,
  hkdfSync,
  randomBytes,
} from 'node:crypto';

const ID_BYTES = 4;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Drawing random bytes costs as much as a short encryption, so nonces are drawn many at a time. */
const NONCES_AT_ONCE = 256;
let nonces = Buffer.alloc(0);

function nextNonce(): Buffer {
  if (nonces.length === 0) nonces = randomBytes(NONCE_BYTES * NONCES_AT_ONCE);
  const nonce = nonces.subarray(0, NONCE_BYTES);
  nonces = nonces.subarray(NONCE_BYTES);
  return nonce;
}

/** AES-256-GCM. The result opens only with the same `context`, so it cannot be moved to another row. */
export function encrypt(key: CipherKey, value: string | Buffer, context = ''): Buffer {
  const nonce = nextNonce();
  const cipher = createCipheriv('aes-256-gcm', key, nonce).setAAD(Buffer.from(context));
  const secret = cipher.update(value);
  cipher.final();
  return Buffer.concat([nonce, cipher.getAuthTag(), secret]);
}

/** Throws if the value was altered, or was sealed with another key or context. */
export function decrypt(key: CipherKey, sealed: Buffer, context = ''): Buffer {
  const tagEnd = NONCE_BYTES + TAG_BYTES;
  const decipher = createDecipheriv('aes-256-gcm', key, sealed.subarray(0, NONCE_BYTES), { authTagLength: TAG_BYTES });
  decipher.setAAD(Buffer.from(context)).setAuthTag(sealed.subarray(NONCE_BYTES, tagEnd));
  const value = decipher.update(sealed.subarray(tagEnd));
  decipher.final();
  return value;
}

/** One of `data_keys`. The secret itself is never used: each purpose has a key that is derived from it. */
export class DataKey {
  /** Eight hex digits. It may be stored and shown. */
  readonly id: string;
  readonly idBytes: Buffer;
  readonly sealingKey: CipherKey;
  readonly #secret: string;
  readonly #subkeys = new Map<string, Buffer>();

  constructor(secret: string) {
    this.#secret = secret;
    this.idBytes = this.subkey('key id').subarray(0, ID_BYTES);
    this.id = this.idBytes.toString('hex');
    this.sealingKey = createSecretKey(this.subkey('seal'));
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

/** New values are sealed with the first key. A stored value is opened with whichever key sealed it. */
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
  seal(value: string | Buffer, context: string): Buffer {
    return Buffer.concat([this.first.idBytes, encrypt(this.first.sealingKey, value, context)]);
  }

  open(sealed: Buffer, context: string): string {
    return this.openBytes(sealed, context).toString();
  }

  openBytes(sealed: Buffer, context: string): Buffer {
    const id = keyIdOf(sealed);
    const key = this.withId(id);
    if (!key) throw new CannotOpen(`Stored data is sealed under key ${id}, which is not in data_keys. Put it back.`);
    try {
      return decrypt(key.sealingKey, sealed.subarray(ID_BYTES), context);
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
