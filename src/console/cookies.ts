/** The console's cookies: the session, a single sign-on in progress, and the proof that a browser is known. */
import type { Context } from 'koa';
import { digest } from '../domain/ids.js';
import { DAY, MINUTE } from '../domain/time.js';
import { canonicalName } from './operators.js';

const COOKIE = 'momogate_session';
const SSO_COOKIE = 'momogate_sso';

function setCookie(
  ctx: Context,
  name: string,
  value: string | null,
  reach: { path?: string; maxAge?: number } = {},
): void {
  // The listener speaks plain HTTP, so only the proxy's header can say that the browser used HTTPS. Trusting it is
  // safe, because a client that forges it affects only its own cookie.
  ctx.cookies.secure = ctx.get('x-forwarded-proto').startsWith('https');
  ctx.cookies.set(name, value, { httpOnly: true, sameSite: 'lax', secure: ctx.cookies.secure, ...reach });
}

/** Null signs the browser out. */
export const setSessionCookie = (ctx: Context, token: string | null): void => setCookie(ctx, COOKIE, token);

export const sessionTokenOf = (ctx: Context): string | undefined => ctx.cookies.get(COOKIE);

/**
 * The browser keeps a single sign-on's state while it is at the identity provider, so any instance can finish the
 * sign-in.
 */
export const keepPendingSignIn = (ctx: Context, pending: Record<string, string>): void =>
  setCookie(ctx, SSO_COOKIE, `${new URLSearchParams(pending)}`, { path: '/sign-in/sso', maxAge: 10 * MINUTE });

export function takePendingSignIn(ctx: Context): Record<string, string> {
  setCookie(ctx, SSO_COOKIE, null, { path: '/sign-in/sso' });
  return Object.fromEntries(new URLSearchParams(ctx.cookies.get(SSO_COOKIE)));
}

/** Each operator's name has its own cookie, because operators can share a computer. */
const proofCookie = (name: string) => `momogate_browser_${digest(canonicalName(name)).slice(0, 8)}`;

export const browserProofFor = (ctx: Context, name: string): string | undefined => ctx.cookies.get(proofCookie(name));

export const keepBrowserProof = (ctx: Context, name: string, proof: string): void =>
  setCookie(ctx, proofCookie(name), proof, { path: '/sign-in', maxAge: 365 * DAY });
