/** Opens what the gateway has sealed under `data_keys`. It is written apart from the gateway's own code for that. */
import { createDecipheriv, hkdfSync } from 'node:crypto';

/** `place` names the column and the row, as in "callbacks.call of 7". */
export type Unseal = (stored: string, place: string) => string;

const [NONCE_END, TAG_END] = [12, 28];

export function unsealer(dataKey: string): Unseal {
  const key = Buffer.from(hkdfSync('sha256', dataKey, 'momogate', 'seal', 32));
  return (stored, place) => {
    const [, base64] = /^sealed:\w{8}:(.*)$/.exec(stored) ?? [];
    if (!base64) return stored;
    const bytes = Buffer.from(base64, 'base64');
    const decipher = createDecipheriv('aes-256-gcm', key, bytes.subarray(0, NONCE_END));
    decipher.setAAD(Buffer.from(place)).setAuthTag(bytes.subarray(NONCE_END, TAG_END));
    return Buffer.concat([decipher.update(bytes.subarray(TAG_END)), decipher.final()]).toString();
  };
}
