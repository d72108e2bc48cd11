/** `momogate/client`. Nothing in this folder may import from the rest of the package. */
export {
  type BatchOptions,
  type CallOptions,
  type FeedOptions,
  hasCertainlyFailed,
  Momogate,
  type StartOptions,
} from './client.js';
export { ConnectionError, MomogateError, OutcomeUnknownError, ProblemError, WebhookError } from './errors.js';
export type { ClientOptions } from './sender.js';
export type * from './types.js';
export { signWebhook, verifyWebhook, type WebhookHeaders } from './webhooks.js';
