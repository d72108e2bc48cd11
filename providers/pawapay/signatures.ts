/** RFC 9421 as pawaPay uses it. Its ECDSA signatures are DER, which the library's own keys refuse. */
import { constants, createHash, createPrivateKey, type KeyObject, sign, verify } from 'node:crypto';
import { httpbis, type VerifyingKey } from 'http-message-signatures';
import { lookUp, MINUTE, type Proof, type RawCall, SECOND, sameSecret } from '../../src/adapter/index.js';

type Algorithm = { hash: string; variants: ({ dsaEncoding: 'der' | 'ieee-p1363' } | { padding: number })[] };
type Signer = { key: KeyObject; alg: string; hash: string };

const ECDSA: Algorithm['variants'] = [{ dsaEncoding: 'der' }, { dsaEncoding: 'ieee-p1363' }];
const ALGORITHMS: Record<string, Algorithm> = {
  'ecdsa-p256-sha256': { hash: 'sha256', variants: ECDSA },
  'ecdsa-p384-sha384': { hash: 'sha384', variants: ECDSA },
  'rsa-v1_5-sha256': { hash: 'sha256', variants: [{ padding: constants.RSA_PKCS1_PADDING }] },
  'rsa-pss-sha512': { hash: 'sha512', variants: [{ padding: constants.RSA_PKCS1_PSS_PADDING }] },
};
const SIGNS_WITH: Record<string, Omit<Signer, 'key'>> = {
  prime256v1: { alg: 'ecdsa-p256-sha256', hash: 'sha256' },
  secp384r1: { alg: 'ecdsa-p384-sha384', hash: 'sha384' },
  rsa: { alg: 'rsa-v1_5-sha256', hash: 'sha256' },
};

const POLICY = {
  requiredFields: ['@authority', '@path', 'content-digest'],
  requiredParams: ['created', 'keyid'],
  // The library would refuse an old signature without checking it. `isTimely` checks the time afterwards instead, so
  // that a wrong clock can be told from a forgery.
  tolerance: Number.POSITIVE_INFINITY,
};

const CLOCK_SKEW = 30 * SECOND;
/** pawaPay's retries stop after 15 minutes. */
const MAX_AGE = 20 * MINUTE;

type SignedWith = { keyid?: unknown; alg?: unknown; created?: unknown; expires?: unknown };

/** The library gives `created` as a date, and `expires` in Unix seconds. */
function isTimely({ created, expires = Number.POSITIVE_INFINITY }: SignedWith, now: Date): boolean {
  const age = now.getTime() - Number(created);
  const expiry = expires instanceof Date ? expires.getTime() : Number(expires) * SECOND;
  return age >= -CLOCK_SKEW && age <= MAX_AGE && now.getTime() <= expiry + CLOCK_SKEW;
}

const digestOf = (body: Buffer, bits: '256' | '512') =>
  `sha-${bits}=:${createHash(`sha${bits}`).update(body).digest('base64')}:`;

function digestMatches({ headers, body }: RawCall): boolean {
  const offered = (headers['content-digest'] ?? '').split(',', 4).map((digest) => digest.trim());
  return offered.some((digest) => sameSecret(digest, digestOf(body, digest.startsWith('sha-256') ? '256' : '512')));
}

/** Throws only if `findKey` does: without pawaPay's keys we cannot tell. */
export async function judgeSignature(
  call: RawCall,
  findKey: (id: string) => Promise<string | undefined>,
  now: Date,
): Promise<Proof> {
  if (!digestMatches(call)) return 'forged';
  let signed: SignedWith = {};
  const lookUps: Promise<unknown>[] = [];
  async function keyLookup(parameters: SignedWith): Promise<VerifyingKey | null> {
    const { keyid, alg } = parameters;
    const algorithm = lookUp(ALGORITHMS, String(alg));
    // pawaPay sends one signature. Any more are ignored, so that a forger cannot make us fetch many keys.
    if (!algorithm || typeof keyid !== 'string' || lookUps.length > 0) return null;
    signed = parameters;
    const finding = findKey(keyid);
    lookUps.push(finding);
    const key = await finding;
    if (!key) return null;
    const { hash, variants } = algorithm;
    return {
      verify: async (base, signature) => variants.some((how) => verify(hash, base, { key, ...how }, signature)),
    };
  }
  const present = Object.entries(call.headers).filter((header): header is [string, string] => header[1] !== undefined);
  const message = { method: call.method, url: call.url, headers: Object.fromEntries(present) };
  const verdict = await httpbis.verifyMessage({ ...POLICY, keyLookup }, message).catch(() => false);
  await Promise.all(lookUps);
  if (verdict !== true) return 'forged';
  return isTimely(signed, now) ? 'content' : 'mistimed';
}

/** Undefined for anything but a P-256, P-384 or RSA private key. */
export function readSigner(pem: string): Signer | undefined {
  try {
    const key = createPrivateKey(pem);
    const scheme = lookUp(SIGNS_WITH, key.asymmetricKeyDetails?.namedCurve ?? key.asymmetricKeyType);
    return scheme && { key, ...scheme };
  } catch {
    return undefined;
  }
}

export async function signatureHeaders(
  { key, alg, hash, id }: Signer & { id: string },
  { url, body, now }: { url: string; body: Buffer; now: Date },
): Promise<Record<string, string>> {
  const headers = {
    'signature-date': now.toISOString(),
    'content-digest': digestOf(body, '512'),
    'content-type': 'application/json',
  };
  const config = {
    name: 'sig-pp',
    key: { id, alg, sign: async (base: Buffer) => sign(hash, base, key) },
    fields: ['@method', '@authority', '@path', ...Object.keys(headers)],
    paramValues: { created: now, expires: new Date(now.getTime() + MINUTE) },
  };
  return (await httpbis.signMessage(config, { method: 'POST', url, headers })).headers;
}
