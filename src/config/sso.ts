import { z } from 'zod';
import { baseUrl, httpUrl, isLoopback, oneOrMore } from './values.js';

const text = z.string().trim().min(1);
const values = oneOrMore(text).optional();

const isSafe = (url: string) => !URL.canParse(url) || url.startsWith('https://') || isLoopback(url);
const NOT_SAFE = 'must use https, unless its host is loopback.';

export const sso = z.strictObject({
  issuer: httpUrl
    .refine(isSafe, NOT_SAFE)
    .refine((url) => !url.includes('/.well-known/'), 'must be the issuer itself. Leave out /.well-known and the rest.'),
  client_id: text,
  client_secret: text,
  console_url: baseUrl
    .refine(isSafe, NOT_SAFE)
    .describe('Where browsers reach the console. Register it, with /sign-in/sso/callback, as the redirect URI.'),
  scopes: oneOrMore(text).default(['email', 'profile']).describe('Asked for beside openid.'),
  roles_claim: text.default('groups'),
  roles: z
    .strictObject({ operator: values, finance: values, viewer: values, support: values })
    .describe("For each role, the claim's values that give it. Anyone with none is turned away."),
});

export type Sso = z.output<typeof sso>;
