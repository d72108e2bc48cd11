/** Opens what the gateway has sealed under `data_keys`. It shares only the dictionaries with the gateway's own code. */
import { createDecipheriv, hkdfSync } from 'node:crypto';
import { inflateRawSync } from 'node:zlib';
import { PAYLOAD_TEXT, SUMMARY_TEXT } from '../../src/store/dictionaries.js';

/** `place` names the column and the row, as in "callbacks.call of 7". */
export type Unseal = (stored: string | Buffer, place: string) => string;

const [NONCE_END, TAG_END] = [12, 28];
/** Sealed bytes start with this byte and the four of their key's id. */
const [SEALED, HEAD_END] = [0xff, 5];

export function unsealer(dataKey: string): Unseal {
  const key = Buffer.from(hkdfSync('sha256', dataKey, 'momogate', 'seal', 32));
  function open(bytes: Buffer, place: string): Buffer {
    const decipher = createDecipheriv('aes-256-gcm', key, bytes.subarray(0, NONCE_END));
    decipher.setAAD(Buffer.from(place)).setAuthTag(bytes.subarray(NONCE_END, TAG_END));
    return Buffer.concat([decipher.update(bytes.subarray(TAG_END)), decipher.final()]);
  }
  return (stored, place) => {
    if (typeof stored === 'string') {
      const [, base64] = /^sealed:\w{8}:(.*)$/.exec(stored) ?? [];
      return base64 ? open(Buffer.from(base64, 'base64'), place).toString() : stored;
    }
    if (stored[0] !== SEALED) return stored.toString();
    // The timeline and the callbacks are deflated before they are sealed, behind one byte that says so.
    const dictionary = place.startsWith('history.summary') ? SUMMARY_TEXT : PAYLOAD_TEXT;
    return inflateRawSync(open(stored.subarray(HEAD_END), place).subarray(1), {
      dictionary,
      chunkSize: 2048,
    }).toString();
  };
}
