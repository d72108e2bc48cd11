/** An account's settings, and the calls that are made with them. */
import { z } from 'zod';
import {
  countrySetting,
  HOUR,
  type Http,
  type HttpReply,
  type Json,
  type Kit,
  list,
  MINUTE,
  networkCode,
  parseJson,
  setting,
  text,
} from '../../src/adapter/index.js';
import { KNOWN_NETWORKS, networkSchema } from './networks.js';
import { readSigner, signatureHeaders } from './signatures.js';
import { unanswered } from './statuses.js';

export const schema = z.strictObject({
  api_token: setting('An API token from the pawaPay dashboard.'),
  signed_callbacks: z
    .boolean()
    .default(true)
    .describe("As in the dashboard. When false, callbacks go to the account's secret URL and only prompt a query."),
  request_signing: z
    .strictObject({
      id: setting('The name under which the public key is registered in the dashboard.'),
      private_key: setting('A P-256, P-384 or RSA private key in PEM form.').transform((pem, context) => {
        const signer = readSigner(pem);
        if (!signer) context.addIssue('Give an unencrypted P-256, P-384 or RSA private key in PEM form');
        return signer ?? z.NEVER;
      }),
    })
    .optional()
    .describe('For an account that accepts only signed requests.'),
  remittances: z
    .boolean()
    .default(false)
    .describe('Where pawaPay has enabled remittances: a payout with a `sender` then goes as one, with its parties.'),
  country: countrySetting('The country in which to read national phone spellings.').optional(),
  networks: z
    .array(networkSchema)
    .default([])
    .transform((added) => [
      ...added.map((row) => ({ ...row, network: networkCode(row.country, row.network) })),
      ...KNOWN_NETWORKS,
    ])
    .describe('Operators to add to the built-in table, or to correct in it.'),
});
export type Settings = z.infer<typeof schema>;
export type Account = { settings: Settings; kit: Kit };

/** A value that `kit.cached` loads must be read with the `http` that its loader is given. */
export async function get({ settings, kit }: Account, endpoint: string, http: Http = kit.http): Promise<Json> {
  const headers = { authorization: `Bearer ${settings.api_token}` };
  const reply = await http({ method: 'GET', path: endpoint, headers });
  if (reply.status >= 300 || !reply.json) throw unanswered(reply);
  return reply.json;
}

export async function post({ settings, kit }: Account, endpoint: string, fields?: object): Promise<HttpReply> {
  const body = fields && Buffer.from(JSON.stringify(fields));
  const signing = settings.request_signing;
  const message = body && { url: kit.baseUrl + endpoint, body, now: kit.now() };
  const signature = signing && message && (await signatureHeaders({ ...signing.private_key, id: signing.id }, message));
  const headers = { authorization: `Bearer ${settings.api_token}`, 'content-type': 'application/json', ...signature };
  return kit.http({ method: 'POST', path: endpoint, headers, body });
}

export async function publicKey(account: Account, id: string): Promise<string | undefined> {
  const { kit } = account;
  const source = {
    name: 'public keys',
    async load(http: Http) {
      const keys = await get(account, '/v2/public-key/http', http);
      return { value: JSON.stringify(keys), expiresInMs: HOUR };
    },
  };
  const keyIn = (keys: string) =>
    text(
      list(parseJson(keys)).find((entry) => text(entry, 'id') === id),
      'key',
    );
  const known = await kit.cached(source);
  // Anyone can name an unknown key, so that reloads the list at most once a minute.
  return keyIn(known) ?? keyIn(await kit.cached(source, { rejected: known, minAgeMs: MINUTE }));
}
