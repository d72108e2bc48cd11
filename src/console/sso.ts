/** Single sign-on by OpenID Connect: the authorisation code flow, with PKCE. */
import * as oidc from 'openid-client';
import type { Sso } from '../config/sso.js';
import { SECOND } from '../domain/time.js';
import { FRESH_FOR } from './approval.js';
import { canonicalName, isEmail } from './operators.js';
import { ROLES, type Role } from './roles.js';

export const RETURN_PATH = '/sign-in/sso/callback';
const TIMEOUT_SECONDS = 10;

/**
 * What the browser keeps while it is at the identity provider. It ties the answer to the browser that began the
 * sign-in.
 */
export type PendingSignIn = { state: string; nonce: string; verifier: string; fresh: boolean };

export type Identity = {
  issuer: string;
  subject: string;
  /** A name for display. It can change, so it is never used to identify them. */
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

/** A provider's metadata is cached until the configuration is reloaded. A failed discovery is not cached. */
const discovered = new WeakMap<Sso, Promise<oidc.Configuration>>();

function providerOf(sso: Sso): Promise<oidc.Configuration> {
  const provider = discovered.get(sso) ?? discover(sso);
  discovered.set(sso, provider);
  provider.catch(() => discovered.delete(sso));
  return provider;
}

/**
 * Returns the URL at which to sign in. With `fresh`, the provider must authenticate the operator even if they have a
 * session.
 */
export async function beginSso(sso: Sso, fresh: boolean): Promise<{ url: URL; pending: PendingSignIn }> {
  const pending = {
    state: oidc.randomState(),
    nonce: oidc.randomNonce(),
    verifier: oidc.randomPKCECodeVerifier(),
    fresh,
  };
  const url = oidc.buildAuthorizationUrl(await providerOf(sso), {
    redirect_uri: sso.console_url + RETURN_PATH,
    scope: [...new Set(['openid', ...sso.scopes])].join(' '),
    state: pending.state,
    nonce: pending.nonce,
    code_challenge: await oidc.calculatePKCECodeChallenge(pending.verifier),
    code_challenge_method: 'S256',
    ...(fresh && { prompt: 'login', max_age: `${FRESH_FOR / SECOND}` }),
  });
  return { url, pending };
}

/**
 * A claim's name is first tried as it stands, because it may be a URL, and then as a path, such as
 * `realm_access.roles`.
 */
const claimAt = (claims: Claims, name: string): unknown =>
  claims[name] ?? name.split('.').reduce<unknown>((within, key) => (within as Claims | undefined)?.[key], claims);

function identityOf(sso: Sso, token: oidc.IDToken, claims: Claims): Identity {
  const held: unknown[] = [claimAt(claims, sso.roles_claim)].flat();
  const address = typeof claims.email === 'string' ? canonicalName(claims.email) : '';
  // An address is refused only if it is marked unverified. Providers whose administrators set the addresses send no
  // such mark.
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

/**
 * Verifies the identity provider's answer in `query`, and returns who has signed in. Throws if the answer is not valid.
 */
export async function finishSso(sso: Sso, pending: PendingSignIn, query: string): Promise<Identity> {
  const provider = await providerOf(sso);
  const tokens = await oidc.authorizationCodeGrant(provider, new URL(`${sso.console_url}${RETURN_PATH}?${query}`), {
    expectedState: pending.state,
    expectedNonce: pending.nonce,
    pkceCodeVerifier: pending.verifier,
    ...(pending.fresh && { maxAge: FRESH_FOR / SECOND }),
  });
  const token = tokens.claims();
  if (!token) throw new Error('The identity provider sent no ID token');
  const isComplete = token.email !== undefined && claimAt(token, sso.roles_claim) !== undefined;
  const canAsk = !isComplete && provider.serverMetadata().userinfo_endpoint;
  const more = canAsk ? await oidc.fetchUserInfo(provider, tokens.access_token, token.sub) : {};
  return identityOf(sso, token, { ...more, ...token });
}
