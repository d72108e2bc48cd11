/** The calls that an app makes. The router serves them from this table, and the OpenAPI document describes them from it. */
import type { z } from 'zod';
import type { ProblemCode } from '../../domain/problem.js';
import * as bodies from './bodies.js';
import { eventsQuery, recipientQuery, transfersQuery } from './queries.js';
import * as replies from './replies.js';

export type Endpoint = {
  method: 'get' | 'post';
  path: string;
  tag: 'Transfers' | 'Events' | 'Providers';
  summary: string;
  description: string;
  query?: z.ZodType;
  body?: z.ZodType;
  reply: z.ZodType;
  /** It makes a transfer, and so needs an idempotency key. */
  creates?: true;
  /** Besides those that follow from its key, its id, its query and its body. */
  problems?: ProblemCode[];
};

const LOOKUP_PROBLEMS: ProblemCode[] = ['not_supported', 'provider_unavailable'];

export const ENDPOINTS = {
  startTransfer: {
    method: 'post',
    path: '/v1/transfers',
    tag: 'Transfers',
    summary: 'Start a transfer',
    description: `Stores a collection or a payout, tries the provider, and answers with the transfer as it then stands.
      Most are still \`pending\`, and the outcome comes as an event. A decline is not an error: it is a 201 whose
      \`status\` is \`failed\`.`,
    body: bodies.start,
    reply: replies.transfer,
    creates: true,
    problems: [
      'unknown_provider',
      'provider_disabled',
      'no_route',
      'funds_committed',
      'not_supported',
      'amount_cap_exceeded',
    ],
  },
  getTransfer: {
    method: 'get',
    path: '/v1/transfers/{id}',
    tag: 'Transfers',
    summary: 'Read a transfer',
    description: 'Answers from what the gateway has stored. The provider is not asked.',
    reply: replies.transfer,
  },
  listTransfers: {
    method: 'get',
    path: '/v1/transfers',
    tag: 'Transfers',
    summary: 'List transfers',
    description: "This app's transfers, newest first.",
    query: transfersQuery,
    reply: replies.transferPage,
  },
  getTimeline: {
    method: 'get',
    path: '/v1/transfers/{id}/timeline',
    tag: 'Transfers',
    summary: 'Read a timeline',
    description: 'All that happened to a transfer, for people to read. Programs should use events.',
    reply: replies.timeline,
  },
  startRefund: {
    method: 'post',
    path: '/v1/transfers/{id}/refunds',
    tag: 'Transfers',
    summary: 'Refund a collection',
    description: `The refund is a transfer with its own status and events. It must fit into what the collection has
      settled, less what is refunded or being refunded.`,
    body: bodies.refund,
    reply: replies.transfer,
    creates: true,
    problems: ['invalid_state', 'funds_committed', 'refund_exceeds_balance', 'not_supported', 'unknown_provider'],
  },
  captureTransfer: {
    method: 'post',
    path: '/v1/transfers/{id}/capture',
    tag: 'Transfers',
    summary: 'Capture a hold',
    description: `Takes the money that a collection with \`"capture": "manual"\` holds on a card. A repeat for the same
      amount is safe, and captures once. If the transfer is still \`authorised\` in the answer, the capture is under way.`,
    body: bodies.capture,
    reply: replies.transfer,
    problems: ['invalid_state', 'provider_refused', 'not_supported', 'unknown_provider'],
  },
  cancelTransfer: {
    method: 'post',
    path: '/v1/transfers/{id}/cancel',
    tag: 'Transfers',
    summary: 'Cancel a transfer',
    description: `An \`initiated\` transfer can always be cancelled, and a sent one only where its provider allows.
      A repeat is safe. Unless the answer's \`status\` is \`cancelled\`, the cancel is under way and the transfer may
      still be paid.`,
    body: bodies.cancel,
    reply: replies.transfer,
    problems: ['invalid_state', 'provider_refused', 'unknown_provider'],
  },
  submitCode: {
    method: 'post',
    path: '/v1/transfers/{id}/input',
    tag: 'Transfers',
    summary: "Send a payer's code",
    description: `Answers a \`next_action\` of type \`input\`. Never repeat this call unasked, as each try can count
      against the payer. If no answer comes, read the transfer: it asks again if it still needs a code.`,
    body: bodies.input,
    reply: replies.transfer,
    problems: ['invalid_state', 'unknown_provider'],
  },
  listEvents: {
    method: 'get',
    path: '/v1/events',
    tag: 'Events',
    summary: 'Read the feed',
    description: `The same events that the webhook gets, oldest first, with none skipped. Store \`next\` together with
      what you booked from the page. A stored \`next\` still works after the gateway's database is restored, when some
      events come again.`,
    query: eventsQuery,
    reply: replies.eventPage,
  },
  listProviders: {
    method: 'get',
    path: '/v1/providers',
    tag: 'Providers',
    summary: 'List accounts',
    description: 'The accounts that this app may use, what each can do, and the fields that it needs.',
    reply: replies.accountList,
  },
  getBalance: {
    method: 'get',
    path: '/v1/providers/{id}/balance',
    tag: 'Providers',
    summary: 'Read a balance',
    description: 'Asks the provider what the account holds.',
    reply: replies.balance,
    problems: LOOKUP_PROBLEMS,
  },
  checkRecipient: {
    method: 'get',
    path: '/v1/providers/{id}/recipient',
    tag: 'Providers',
    summary: 'Check a recipient',
    description: 'Asks the provider about a wallet, before you pay it.',
    query: recipientQuery,
    reply: replies.recipient,
    problems: LOOKUP_PROBLEMS,
  },
} satisfies Record<string, Endpoint>;
