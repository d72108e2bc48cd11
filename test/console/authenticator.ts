import { createHmac } from 'node:crypto';

const BASE32 = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567';

/** What a phone shows for this key, worked out from RFC 6238 and not by the gateway's library. */
export function codeFor(key, now) {
  const bits = key.replace(/\s/g, '').replace(/./g, (letter) => BASE32.indexOf(letter).toString(2).padStart(5, '0'));
  const secret = Buffer.from(bits.match(/.{8}/g).map((byte) => Number.parseInt(byte, 2)));
  const counter = Buffer.alloc(8);
  counter.writeBigUInt64BE(BigInt(Math.floor(now / 30_000)));
  const mac = createHmac('sha1', secret).update(counter).digest();
  return `${(mac.readUInt32BE(mac[19] & 15) & 0x7fffffff) % 1e6}`.padStart(6, '0');
}
