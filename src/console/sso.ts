/** Single sign-on by OpenID Connect: the authorisation code flow, with PKCE. */
import * as oidc from 'openid-client';
import type { Sso } from '../config/sso.js';
import { SECOND } from '../domain/time.js';
import { FRESH_FOR } from './approval.js';
import { canonicalName, isEmail } from './operators.js';
import { ROLES, type Role } from './roles.js';

export const RETURN_PATH = '/sign-in/sso/callback';
const TIMEOUT_SECONDS = 10;

/** What the browser keeps while it is away. It ties the provider's answer to the browser that asked. */
export type Trip = { state: string; nonce: string; verifier: string; fresh: boolean };

export type Identity = {
  issuer: string;
  subject: string;
  /** What people call them. It can change, and so identifies nobody. */
  label: string;
  email: string | undefined;
  role: Role | null;
  authenticatedAt: Date | undefined;
};

type Claims = Record<string, unknown>;

function discover({ issuer, client_id, client_secret }: Sso): Promise<oidc.Configuration> {
  const authenticate: oidc.ClientAuth = (server, ...rest) => {
    const takesPost = server.token_endpoint_auth_methods_supported?.includes('client_secret_post');
    return (takesPost ? oidc.ClientSecretPost : oidc.ClientSecretBasic)(client_secret)(server, ...rest);
  };
  // The configuration allows plain HTTP on loopback only.
  const execute = [
    oidc.enableNonRepudiationChecks,
    ...(issuer.startsWith('http:') ? [oidc.allowInsecureRequests] : []),
  ];
  return oidc.discovery(new URL(issuer), client_id, undefined, authenticate, { execute, timeout: TIMEOUT_SECONDS });
}

/** Kept until a reload, unless it failed. */
const discovered = new WeakMap<Sso, Promise<oidc.Configuration>>();

function providerOf(sso: Sso): Promise<oidc.Configuration> {
  const provider = discovered.get(sso) ?? discover(sso);
  discovered.set(sso, provider);
  provider.catch(() => discovered.delete(sso));
  return provider;
}

/** With `fresh`, the provider is told to have them sign in again although it knows them. */
export async function leave(sso: Sso, fresh: boolean): Promise<{ url: URL; trip: Trip }> {
  const trip = { state: oidc.randomState(), nonce: oidc.randomNonce(), verifier: oidc.randomPKCECodeVerifier(), fresh };
  const url = oidc.buildAuthorizationUrl(await providerOf(sso), {
    redirect_uri: sso.console_url + RETURN_PATH,
    scope: [...new Set(['openid', ...sso.scopes])].join(' '),
    state: trip.state,
    nonce: trip.nonce,
    code_challenge: await oidc.calculatePKCECodeChallenge(trip.verifier),
    code_challenge_method: 'S256',
    ...(fresh && { prompt: 'login', max_age: `${FRESH_FOR / SECOND}` }),
  });
  return { url, trip };
}

/** A name with dots is tried whole, as a URL is one, and then as a path, such as `realm_access.roles`. */
const claimAt = (claims: Claims, name: string): unknown =>
  claims[name] ?? name.split('.').reduce<unknown>((within, key) => (within as Claims | undefined)?.[key], claims);

function identityOf(sso: Sso, token: oidc.IDToken, claims: Claims): Identity {
  const held: unknown[] = [claimAt(claims, sso.roles_claim)].flat();
  const address = typeof claims.email === 'string' ? canonicalName(claims.email) : '';
  // Some providers never say whether an address is verified, as their administrators set it.
  const email = isEmail(address) && String(claims.email_verified) !== 'false' ? address : undefined;
  return {
    issuer: sso.issuer,
    subject: token.sub,
    label: email ?? (typeof claims.preferred_username === 'string' ? claims.preferred_username : token.sub),
    email,
    role: ROLES.find((role) => sso.roles[role]?.some((value) => held.includes(value))) ?? null,
    authenticatedAt: token.auth_time === undefined ? undefined : new Date(token.auth_time * SECOND),
  };
}

/** Who the provider says has come back with this query string. It throws if the answer does not hold. */
export async function arrive(sso: Sso, trip: Trip, query: string): Promise<Identity> {
  const provider = await providerOf(sso);
  const tokens = await oidc.authorizationCodeGrant(provider, new URL(`${sso.console_url}${RETURN_PATH}?${query}`), {
    expectedState: trip.state,
    expectedNonce: trip.nonce,
    pkceCodeVerifier: trip.verifier,
    ...(trip.fresh && { maxAge: FRESH_FOR / SECOND }),
  });
  const token = tokens.claims();
  if (!token) throw new Error('The identity provider sent no ID token');
  const isComplete = token.email !== undefined && claimAt(token, sso.roles_claim) !== undefined;
  const canAsk = !isComplete && provider.serverMetadata().userinfo_endpoint;
  const more = canAsk ? await oidc.fetchUserInfo(provider, tokens.access_token, token.sub) : {};
  return identityOf(sso, token, { ...more, ...token });
}
