/** The checks that guard the console: security headers, the session, the role and cross-site requests. */
import { timingSafeEqual } from 'node:crypto';
import type { Context, Middleware } from 'koa';
import { sourceAddress } from '../api/callback-routes.js';
import type { Gateway } from '../runtime/gateway.js';
import { sessionTokenOf } from './cookies.js';
import { seeOther } from './responses.js';
import { may, type Permission, rolesWith } from './roles.js';
import { findSession, type Session } from './sessions.js';

export type ConsoleState = { session: Session };

export const ENROL_PATH = '/enrol';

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

/** This also protects the sign-in form, which has no session and therefore no CSRF token. */
export const refuseOtherSites: Middleware = (ctx, next) => {
  if (ctx.method === 'POST' && isFromElsewhere(ctx)) ctx.throw(403, 'This form was sent from another site.');
  return next();
};

export const addressOf = (ctx: Context, { setup }: Gateway): string =>
  sourceAddress(ctx, setup.config.trusted_proxies).slice(0, 64);

export const requireSession =
  (gateway: Gateway): Middleware<ConsoleState> =>
  async (ctx, next) => {
    const token = sessionTokenOf(ctx);
    const session = token && (await findSession(gateway, token));
    if (session && (session.method !== 'enrolment' || ctx.path === ENROL_PATH)) {
      ctx.state.session = session;
      return next();
    }
    if (session) return seeOther(ctx, ENROL_PATH);
    const place = ctx.method === 'GET' ? ctx.url : referringPath(ctx);
    seeOther(ctx, place && place !== '/' ? `/sign-in?${new URLSearchParams({ next: place })}` : '/sign-in');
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

/** Returns `path` if it is on this site, and otherwise "/". Browsers read "//host" and "/\host" as other sites. */
export const localPath = (path: string | undefined): string => (path && /^\/(?![/\\])[!-~]*$/.test(path) ? path : '/');

/** The page that a form was sent from, for when the form itself cannot be read. */
export function referringPath(ctx: Context): string | undefined {
  const url = URL.parse(ctx.get('referer'));
  return url ? localPath(url.pathname + url.search) : undefined;
}
