/** The calls that an app makes. The router serves them from this table, and the OpenAPI document describes them from it. */
import type { ProblemCode } from '../../domain/problem.js';
import { BATCH_ENDPOINTS } from './batch-endpoints.js';
import * as bodies from './bodies.js';
import type { Endpoint } from './endpoint.js';
import { countryQuery, eventsQuery, recipientQuery, transferQuery, transfersQuery } from './queries.js';
import * as replies from './replies.js';

const LOOKUP_PROBLEMS: ProblemCode[] = ['not_supported', 'provider_unavailable'];
const START_PROBLEMS: ProblemCode[] = [
  'unknown_provider',
  'provider_disabled',
  'no_route',
  'funds_committed',
  'not_supported',
  'amount_cap_exceeded',
];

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
    creates: 'transfer',
    problems: START_PROBLEMS,
  },
  checkTransfer: {
    method: 'post',
    path: '/v1/transfers/check',
    tag: 'Transfers',
    summary: 'Check a transfer',
    description: `A dry run. It takes a start's body, needs no idempotency key, and stores and moves nothing. It is
      refused as the start would be. A wrong name is no refusal, so read \`name_match\`.`,
    body: bodies.start,
    reply: replies.dryRun,
    problems: [...START_PROBLEMS, 'duplicate_reference'],
  },
  getTransfer: {
    method: 'get',
    path: '/v1/transfers/{id}',
    tag: 'Transfers',
    summary: 'Read a transfer',
    description: 'Answers from what the gateway has stored. The provider is not asked.',
    query: transferQuery,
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
    creates: 'transfer',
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
  ...BATCH_ENDPOINTS,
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
    description:
      'The accounts that this app may use, what each can do, the fields that it needs, and what is going out now.',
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
    description: 'Asks one account who holds a wallet or a bank account, before you pay it.',
    query: recipientQuery,
    reply: replies.recipient,
    problems: LOOKUP_PROBLEMS,
  },
  findRecipient: {
    method: 'get',
    path: '/v1/recipient',
    tag: 'Providers',
    summary: 'Find a recipient',
    description: 'Asks who holds a wallet or a bank account, at the accounts that the routes would give a payout.',
    query: recipientQuery,
    reply: replies.recipient,
    problems: [...LOOKUP_PROBLEMS, 'no_route'],
  },
  listBanks: {
    method: 'get',
    path: '/v1/banks',
    tag: 'Providers',
    summary: 'List banks',
    description: 'The banks that this app can pay in one country. A bank has one code whichever account pays.',
    query: countryQuery,
    reply: replies.directory,
  },
  listNetworks: {
    method: 'get',
    path: '/v1/networks',
    tag: 'Providers',
    summary: 'List networks',
    description: 'The mobile money networks that this app can reach in one country.',
    query: countryQuery,
    reply: replies.directory,
  },
} satisfies Record<string, Endpoint>;
