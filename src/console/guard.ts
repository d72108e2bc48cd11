/** Who may see and do what on the admin listener. */
import { timingSafeEqual } from 'node:crypto';
import type { Context, Middleware } from 'koa';
import { sourceAddress } from '../api/callback-routes.js';
import { digest } from '../domain/ids.js';
import { DAY, MINUTE } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import { canonicalName } from './operators.js';
import { may, type Permission, rolesWith } from './roles.js';
import { findSession, type Session } from './sessions.js';

export type ConsoleState = { session: Session };

export const ENROL_PATH = '/enrol';

const COOKIE = 'momogate_session';
const TRIP_COOKIE = 'momogate_sso';

const HEADERS = {
  'Content-Security-Policy':
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
  'X-Content-Type-Options': 'nosniff',
  'Referrer-Policy': 'same-origin',
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Cache-Control': 'no-store',
};

export const securityHeaders: Middleware = (ctx, next) => {
  ctx.set(HEADERS);
  return next();
};

function isFromElsewhere(ctx: Context): boolean {
  const site = ctx.get('sec-fetch-site');
  if (site) return site !== 'same-origin';
  const origin = ctx.get('origin');
  return origin !== '' && URL.parse(origin)?.host !== ctx.host;
}

/** Covers the sign-in form too, which has no session to take a token from. */
export const refuseOtherSites: Middleware = (ctx, next) => {
  if (ctx.method === 'POST' && isFromElsewhere(ctx)) ctx.throw(403, 'This form was sent from another site.');
  return next();
};

function setCookie(
  ctx: Context,
  name: string,
  value: string | null,
  reach: { path?: string; maxAge?: number } = {},
): void {
  // The listener itself speaks plain HTTP. Whoever lies in this header only locks themselves out.
  ctx.cookies.secure = ctx.get('x-forwarded-proto').startsWith('https');
  ctx.cookies.set(name, value, { httpOnly: true, sameSite: 'lax', secure: ctx.cookies.secure, ...reach });
}

/** Null signs the browser out. */
export const setSessionCookie = (ctx: Context, token: string | null): void => setCookie(ctx, COOKIE, token);

export const sessionTokenOf = (ctx: Context): string | undefined => ctx.cookies.get(COOKIE);

export const addressOf = (ctx: Context, { setup }: Gateway): string =>
  sourceAddress(ctx, setup.config.trusted_proxies).slice(0, 64);

/** For while the browser is at the identity provider. Any instance can then take it back in. */
export const keepTrip = (ctx: Context, trip: Record<string, string>): void =>
  setCookie(ctx, TRIP_COOKIE, `${new URLSearchParams(trip)}`, { path: '/sign-in/sso', maxAge: 10 * MINUTE });

export function takeTrip(ctx: Context): Record<string, string> {
  setCookie(ctx, TRIP_COOKIE, null, { path: '/sign-in/sso' });
  return Object.fromEntries(new URLSearchParams(ctx.cookies.get(TRIP_COOKIE)));
}

/** One for each name, as operators can share a computer. */
const proofCookie = (name: string) => `momogate_browser_${digest(canonicalName(name)).slice(0, 8)}`;

export const browserProofFor = (ctx: Context, name: string): string | undefined => ctx.cookies.get(proofCookie(name));

export const keepBrowserProof = (ctx: Context, name: string, proof: string): void =>
  setCookie(ctx, proofCookie(name), proof, { path: '/sign-in', maxAge: 365 * DAY });

export const requireSession =
  (gateway: Gateway): Middleware<ConsoleState> =>
  async (ctx, next) => {
    const token = sessionTokenOf(ctx);
    const session = token && (await findSession(gateway, token));
    if (session && (session.method !== 'enrolment' || ctx.path === ENROL_PATH)) {
      ctx.state.session = session;
      return next();
    }
    ctx.status = 303;
    if (session) return ctx.redirect(ENROL_PATH);
    const place = ctx.method === 'GET' ? ctx.url : referringPath(ctx);
    ctx.redirect(place && place !== '/' ? `/sign-in?${new URLSearchParams({ next: place })}` : '/sign-in');
  };

export const requirePermission =
  (permission: Permission): Middleware<ConsoleState> =>
  (ctx, next) => {
    const { role } = ctx.state.session.operator;
    if (!may(role, permission))
      ctx.throw(403, `Your role is ${role}, and this needs ${rolesWith(permission).join(' or ')}.`);
    return next();
  };

export function checkCsrfToken(ctx: Context, { csrfToken }: Session, offered = ''): void {
  const [expected, given] = [Buffer.from(csrfToken), Buffer.from(offered)];
  if (expected.length === given.length && timingSafeEqual(expected, given)) return;
  ctx.throw(403, 'This form belongs to an earlier session. Go back, reload the page and try again.');
}

/** Only a path on this listener: browsers read "//host" and "/\host" as other sites. */
export const localPath = (path: string | undefined): string => (path && /^\/(?![/\\])[!-~]*$/.test(path) ? path : '/');

/** The page that a form was sent from, for when the form itself cannot be read. */
export function referringPath(ctx: Context): string | undefined {
  const url = URL.parse(ctx.get('referer'));
  return url ? localPath(url.pathname + url.search) : undefined;
}
