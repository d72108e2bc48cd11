/** How the simulated pawaPay signs callbacks and checks signed requests. */
import { createHash, type KeyObject, verify } from 'node:crypto';
import type { Exchange } from '../../src/simulator/index.js';

export const MERCHANT_KEY_ID = 'SIMULATED_MERCHANT';
const digestOf = (body: Buffer | string) => `sha-512=:${createHash('sha512').update(body).digest('base64')}:`;
/** RFC 9421 is written out here, so that the gateway's library is tested against something other than itself. */
function signatureBase(components: [name: string, value: string][], parameters: string): string {
  return [...components, ['@signature-params', parameters]].map(([name, value]) => `"${name}": ${value}`).join('\n');
}

export function signedHeaders(url: URL, body: string, keyId: string, signer: (base: string) => Buffer) {
  const created = Math.floor(Date.now() / 1000);
  const headers = {
    'signature-date': new Date().toISOString(),
    'content-digest': digestOf(body),
    'content-type': 'application/json; charset=UTF-8',
  };
  const covered = Object.entries({ '@method': 'POST', '@authority': url.host, '@path': url.pathname, ...headers });
  const names = covered.map(([name]) => `"${name}"`).join(' ');
  const parameters = `(${names});alg="ecdsa-p256-sha256";keyid="${keyId}";created=${created};expires=${created + 60}`;
  const signature = signer(signatureBase(covered, parameters)).toString('base64');
  return { ...headers, 'signature-input': `sig-pp=${parameters}`, signature: `sig-pp=:${signature}:` };
}

export function isSignedBy(key: KeyObject, ctx: Exchange): boolean {
  const [, parameters, names = ''] = /^sig-pp=(\((.*?)\).*)$/.exec(ctx.get('signature-input')) ?? [];
  const signature = /^sig-pp=:(.+):$/.exec(ctx.get('signature'))?.[1];
  if (!signature || !parameters?.includes(`keyid="${MERCHANT_KEY_ID}"`)) return false;
  if (!names.includes('"content-digest"') || ctx.get('content-digest') !== digestOf(ctx.state.raw)) return false;
  const derived: Record<string, string> = { '@method': ctx.method, '@authority': ctx.host, '@path': ctx.path };
  const covered = names.split(' ').map((quoted): [string, string] => {
    const name = quoted.slice(1, -1);
    return [name, derived[name] ?? ctx.get(name)];
  });
  return verify('sha256', Buffer.from(signatureBase(covered, parameters)), key, Buffer.from(signature, 'base64'));
}
