import type { Mode } from '../domain/observation.js';
import type { Format } from './bodies.js';
import type { Json } from './json.js';

/** What the core lends an adapter. */
export type Kit = {
  mode: Mode;
  baseUrl: string;
  /** The account's own callback URL. */
  callbackUrl: string;
  http: Http;
  /**
   * A value shared by all instances, stored encrypted, and loaded by one at a time. Pass the value that turned out
   * wrong as `rejected` to have it loaded afresh, which happens at most once in `minAgeMs`.
   */
  cached(source: Cacheable, reload?: { rejected: string; minAgeMs?: number | undefined }): Promise<string>;
  now(): Date;
};

/** Resolves for any HTTP status. It tries again only if no connection was made or the token was dead. */
export type Http = (request: HttpRequest) => Promise<HttpReply>;

export type HttpRequest = {
  method: 'GET' | 'POST' | 'PUT';
  /** Appended to the account's base URL, unless it is a whole URL. Build it with the `path` tag. */
  path: string;
  query?: Record<string, string | undefined>;
  headers?: Record<string, string | undefined>;
  /** A bigint, or `exactNumber(text)`, is sent as a JSON number. Undefined fields are left out. */
  json?: unknown;
  /** Sent form-encoded, with brackets for nesting. */
  form?: Record<string, unknown>;
  /** Exact bytes, for a request that is signed. Set `content-type` yourself. */
  body?: Buffer;
  token?: TokenSource;
  /** For a token that goes in the body or under a signature: makes the request again, with the token in it. */
  withToken?(token: string): HttpRequest;
  /** How the reply's body is read into `json`. Default: as JSON. */
  replyFormat?: Format;
  /** Values that were made for this request, such as an encrypted PIN, and are kept out of its record. */
  secrets?: string[];
  tls?: Tls | undefined;
  /** The request changes nothing, so that its failure exposes no money. By default only a GET is taken for one. */
  readOnly?: boolean;
};

/** In PEM: our client certificate and its key, and the authority that signed the provider's, if it is a private one. */
export type Tls = { cert?: string | undefined; key?: string | undefined; ca?: string | undefined };

export type HttpReply = {
  status: number;
  /** Lower-case names. */
  headers: Record<string, string | undefined>;
  /** Undefined when the body is not in the format that was expected. */
  json: Json | undefined;
};

export type Cacheable = {
  name: string;
  /** The credentials that the value belongs to, where accounts that share them must share it too. */
  identity?: string;
  load(http: Http): Promise<{ value: string; expiresInMs: number }>;
};

export type TokenSource = Cacheable & {
  /** Default: HTTP 401. It must mean that the request was not acted on. */
  isDead?(reply: HttpReply): boolean;
  /** The word before the token in `Authorization`. Default: `Bearer`. */
  scheme?: string;
  /** The header that carries it. Default: `authorization`. Empty for none. */
  header?: string;
  /** A token younger than this is kept even if it is refused, where a new one takes time to start working. */
  minAgeMs?: number | undefined;
};
