/** Posting to the URLs of apps and operators, for events and alerts alike. */
import { Webhook } from 'standardwebhooks';
import { TAKEOVER_GRACE } from '../domain/sending/mark.js';
import { SECOND } from '../domain/time.js';
import type { Gateway } from './gateway.js';

const LONGEST_TIMEOUT = 15 * SECOND;

/** The secret is decoded here, because a configuration may leave out the base64 padding that the library insists on. */
const signerOf = (secret: string) =>
  new Webhook(Buffer.from(secret.replace(/^whsec_/, ''), 'base64'), { format: 'raw' });

/** The headers of a Standard Webhook. It is signed with every secret, so that one can be replaced without a gap. */
const webhookHeaders = (secrets: string[], id: string, body: string, now: number) => ({
  'webhook-id': id,
  'webhook-timestamp': `${Math.floor(now / SECOND)}`,
  'webhook-signature': secrets.map((secret) => signerOf(secret).sign(id, new Date(now), body)).join(' '),
});

const timeoutOf = ({ setup }: Gateway) => Math.min(LONGEST_TIMEOUT, setup.policy.providerTimeoutMs);

/** How long a worker leases a delivery, so that no other instance takes it over while it is being posted. */
export const webhookLeaseMs = (gateway: Gateway): number => timeoutOf(gateway) + TAKEOVER_GRACE;

/**
 * Posts JSON once, signed if there are secrets. Resolves with undefined if it was accepted, and otherwise with the
 * cause. The cause never includes the URL, which can be a secret.
 */
export async function postWebhook(
  gateway: Gateway,
  { url, secrets = [] }: { url: string; secrets?: string[] | undefined },
  id: string,
  json: string,
): Promise<string | undefined> {
  try {
    const signature = secrets.length > 0 && webhookHeaders(secrets, id, json, gateway.clock());
    const headers = { 'content-type': 'application/json', ...signature };
    const { status } = await gateway.transport(
      { method: 'POST', url, headers, body: Buffer.from(json) },
      timeoutOf(gateway),
    );
    return status >= 200 && status < 300 ? undefined : `HTTP ${status}`;
  } catch (error) {
    return (error as Error).message;
  }
}
