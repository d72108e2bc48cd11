import { createHmac, hash as hashOf, timingSafeEqual } from 'node:crypto';
import type { Proof } from './contract.js';

type Hash = 'sha1' | 'sha256' | 'sha512';
export type HmacScheme = { hash: Hash; encoding: 'hex' | 'base64' };

/** Constant time, whatever the two lengths. */
export function sameSecret(offered: string | undefined, expected: string): boolean {
  const digest = (value: string) => hashOf('sha256', value, 'buffer');
  return offered !== undefined && timingSafeEqual(digest(offered), digest(expected));
}

/** Whether `offered` is the HMAC of `message` under any of the secrets, which lets a secret rotate with overlap. */
export function hmacMatches(
  offered: string | undefined,
  message: Buffer | string,
  secrets: string[],
  { hash, encoding }: HmacScheme,
): boolean {
  const given = Buffer.from((encoding === 'hex' ? offered?.toLowerCase() : offered) ?? '');
  return secrets.some((secret) => {
    const expected = Buffer.from(createHmac(hash, secret).update(message).digest(encoding));
    return given.length === expected.length && timingSafeEqual(given, expected);
  });
}

const TOLERANCE_SECONDS = 300;

/** Judges `t=<Unix seconds>,v1=[<key id>:]<hex>[,v1=...]`: the HMAC of the time, a separator and the body. */
export function timestampedProof(
  header: string | undefined,
  body: Buffer,
  { secrets, separator, now, hash = 'sha256' }: { secrets: string[]; separator: string; now: Date; hash?: Hash },
): Proof {
  const parts = (header ?? '').split(',', 12).map((part) => part.trim().split('='));
  const time = parts.find(([name]) => name === 't')?.[1] ?? '';
  if (!/^\d{1,12}$/.test(time)) return 'forged';
  const message = Buffer.concat([Buffer.from(time + separator), body]);
  const matches = parts.some(
    ([name, offered]) =>
      name === 'v1' && hmacMatches(offered?.split(':').at(-1), message, secrets, { hash, encoding: 'hex' }),
  );
  if (!matches) return 'forged';
  return Math.abs(now.getTime() / 1000 - Number(time)) > TOLERANCE_SECONDS ? 'mistimed' : 'content';
}
