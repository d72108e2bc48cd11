import { Webhook, WebhookVerificationError } from 'standardwebhooks';
import { WebhookError } from './errors.js';
import type { TransferEvent } from './types.js';

/** Request headers from Node, Express or Koa, or from the Fetch API. */
export type WebhookHeaders = Record<string, string | string[] | undefined> | Headers;

const SIGNED_HEADERS = ['webhook-id', 'webhook-timestamp', 'webhook-signature'];

function signedHeaders(headers: WebhookHeaders): Record<string, string> {
  const all = Symbol.iterator in headers ? [...headers] : Object.entries(headers);
  const named = all.map(([name, value]): [string, string] => [name.toLowerCase(), String(value ?? '')]);
  return Object.fromEntries(named.filter(([name]) => SIGNED_HEADERS.includes(name)));
}

function signerFor(secret: string): Webhook {
  try {
    return new Webhook(secret);
  } catch {
    throw new TypeError("The secret must be one of the app's webhook secrets: whsec_ and then base64.");
  }
}

/**
 * Returns the event in a webhook. Throws a `WebhookError` unless it was signed with the secret in the last five minutes.
 * `body` must be the raw bytes or text, because parsing and rewriting JSON changes the bytes that were signed.
 */
export function verifyWebhook(body: string | Uint8Array, headers: WebhookHeaders, secret: string): TransferEvent {
  if (typeof body !== 'string' && !ArrayBuffer.isView(body))
    throw new TypeError('body must be the raw bytes or text. Read it before any JSON middleware does.');
  try {
    return signerFor(secret).verify(body, signedHeaders(headers)) as TransferEvent;
  } catch (error) {
    if (!(error instanceof WebhookVerificationError)) throw error;
    throw new WebhookError(`${error.message}. Check the secret and the clock, and that the body is as it arrived.`);
  }
}

/** The request that the gateway would send for this event, for your own tests. */
export function signWebhook(event: TransferEvent, secret: string, at = new Date()) {
  const body = JSON.stringify(event);
  const headers = {
    'content-type': 'application/json',
    'webhook-id': event.id,
    'webhook-timestamp': `${Math.floor(at.getTime() / 1000)}`,
    'webhook-signature': signerFor(secret).sign(event.id, at, body),
  };
  return { body, headers };
}
