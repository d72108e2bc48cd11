import { SECOND } from '../domain/time.js';
import { required, text } from './json.js';
import type { HttpRequest, TokenSource } from './kit.js';

export const base64 = (value: string): string => Buffer.from(value).toString('base64');

export const basic = (user: string, password: string): string => `Basic ${base64(`${user}:${password}`)}`;

/** A token from a log-in call that answers `access_token` and `expires_in`. */
export function accessToken(name: string, logIn: HttpRequest, isDead?: TokenSource['isDead']): TokenSource {
  return {
    name,
    // Some providers cancel a token when they issue the next, so accounts with the same log-in must share one token.
    identity: JSON.stringify(logIn),
    isDead,
    async load(http) {
      const { status, json } = await http(logIn);
      const advice = status === 429 || status >= 500 ? '' : ' Check the credentials.';
      if (status >= 300) throw new Error(`The provider answered HTTP ${status} to the log-in.${advice}`);
      return { value: required(json, 'access_token'), expiresInMs: Number(text(json, 'expires_in') ?? 60) * SECOND };
    },
  };
}

/**
 * The whole URL of a link in a provider's reply. Credentials go with the request, so a link to another host throws.
 * A path is taken to be under the base URL, whether or not it repeats the base URL's own.
 */
export function linkWithin(baseUrl: string, link: string): string {
  const base = new URL(`${baseUrl}/`);
  const omitsBase = /^\/(?!\/)/.test(link) && !link.startsWith(base.pathname);
  const url = new URL(omitsBase ? baseUrl + link : link, base);
  if (url.origin !== base.origin || url.username || url.password)
    throw new Error(`The provider's reply links to ${url.host}, which is not its own host, so it was not followed`);
  return url.origin + url.pathname + url.search;
}
