import { Webhook } from 'standardwebhooks';
import { SECOND } from '../domain/time.js';

/** The secret is decoded here, because a configuration may leave out the base64 padding that the library insists on. */
const signerOf = (secret: string) =>
  new Webhook(Buffer.from(secret.replace(/^whsec_/, ''), 'base64'), { format: 'raw' });

/** The headers of a Standard Webhook. It is signed with every secret, so that one can be replaced without a gap. */
export const webhookHeaders = (secrets: string[], id: string, body: string, now: number) => ({
  'webhook-id': id,
  'webhook-timestamp': `${Math.floor(now / SECOND)}`,
  'webhook-signature': secrets.map((secret) => signerOf(secret).sign(id, new Date(now), body)).join(' '),
});
