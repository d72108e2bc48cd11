import { z } from 'zod';
import { statementOverride } from '../adapter/statement.js';
import { DAY } from '../domain/time.js';
import { codes } from './codes.js';
import { sso } from './sso.js';
import {
  addressList,
  baseUrl,
  country,
  currency,
  decimal,
  duration,
  flag,
  httpUrl,
  isConfidential,
  name,
  noneOrMore,
  oneOrMore,
  whole,
  word,
} from './values.js';

const startType = word(['collection', 'payout']);

const apiKey = z.preprocess(
  (value) => (typeof value === 'string' ? { key: value } : value),
  z.strictObject({
    key: z
      .string()
      .trim()
      .regex(/^[!-~]+$/, 'must be ASCII without spaces. `openssl rand -hex 32` makes one.'),
    read_only: flag.default(false),
  }),
);

const webhookSecret = z
  .string()
  .trim()
  .regex(
    /^(whsec_)?(?=.{4})([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}(==)?|[A-Za-z0-9+/]{3}=?)?$/,
    'must be whsec_ and then base64. `echo whsec_$(openssl rand -base64 32)` makes one.',
  );

const webhook = z.strictObject({
  url: httpUrl.pipe(z.string().refine(isConfidential, 'must use https, unless its host is private or loopback.')),
  secrets: oneOrMore(webhookSecret).describe('Every event is signed with each, so that a secret can rotate.'),
  first_retry_after: duration.prefault('5s'),
});

const alertDestination = z
  .strictObject({
    url: webhook.shape.url,
    format: word(['standard', 'slack']).default('standard'),
    secrets: oneOrMore(webhookSecret).optional().describe('Every alert is signed with each. Slack needs none.'),
  })
  .refine(({ format, secrets }) => format === 'slack' || secrets, {
    path: ['secrets'],
    error: 'is required, unless format is slack. `echo whsec_$(openssl rand -base64 32)` makes one.',
  });

const floatLevels = z.record(
  z.string().regex(/^[A-Z]{3}(\/\w+)?$/),
  z.strictObject({ warn_below: decimal }),
  'must be like { KES: { warn_below: "500000" } }, under a currency in capitals or a wallet such as KES/payout.',
);

const cap = z.strictObject({
  type: startType.default('payout'),
  currency,
  per_transfer: decimal.optional(),
  per_day: decimal.optional().describe('Per UTC day. Transfers that end unpaid do not count.'),
});

const app = z.strictObject({
  id: name,
  api_keys: oneOrMore(apiKey),
  providers: noneOrMore(z.string()).describe('The accounts that it may use.'),
  webhook: webhook.optional(),
  caps: z.array(cap).default([]),
  approve_batches_above: z
    .record(z.string().regex(/^[A-Z]{3}$/, 'must be a currency such as KES.'), decimal)
    .optional()
    .describe('An operator must approve a batch whose total is above this, or is in a currency that is not listed.'),
  requests_per_second: whole(1, 1_000_000).default(2000).describe('On each instance.'),
  look_ups_per_minute: whole(1, 1_000_000).default(120).describe('Of recipients, on each instance.'),
});

const route = z.strictObject({
  type: oneOrMore(startType).optional(),
  country: oneOrMore(country).optional(),
  currency: oneOrMore(currency).optional(),
  network: oneOrMore(z.string().trim().toLowerCase()).optional(),
  to: oneOrMore(word(['wallet', 'bank', 'merchant']))
    .optional()
    .describe('The kind of payee. `wallet` is all that is neither of the others.'),
  min_amount: decimal.optional(),
  max_amount: decimal.optional(),
  provider: z.string(),
  fallbacks: noneOrMore(z.string()).default([]).describe('Used only when the account before certainly moved nothing.'),
  weights: z
    .record(z.string(), whole(0, 1_000_000))
    .optional()
    .describe("Shares the first try among the route's accounts, by id."),
});

const host = z.string().trim().min(1).default('127.0.0.1');

const SHORTEST_HISTORY = 30 * DAY;

/** In `callback_secrets`, this word stands for the secret that the gateway made and keeps in its database. */
export const STORED_SECRET = 'stored';

export const gatewayFile = z.strictObject({
  public_url: baseUrl.describe('Where providers reach this gateway.'),
  host,
  port: whole(0, 65_535).default(8080),
  admin: z
    .strictObject({ host, port: whole(0, 65_535) })
    .optional()
    .describe('The console and metrics. Off unless set.'),
  sso: sso.optional().describe('Single sign-on to the console, by OpenID Connect.'),
  database_url: z
    .string()
    .trim()
    .regex(/^postgres(ql)?:\/\//, 'must look like postgres://user:password@host/database.')
    .optional(),
  database_pool: whole(2, 500).default(10),
  prepared_statements: flag.default(true),
  data_dir: z.string().default('data').describe('For the embedded database, relative to this file.'),
  provider_timeout: duration.prefault('30s'),
  reconcile: z
    .strictObject({
      first_after: duration.prefault('20s'),
      max_interval: duration.prefault('15m'),
      review_after: duration.prefault('1h'),
      refund_after: duration.optional().describe('The grace period of refund_on_failure. By default, max_interval.'),
    })
    .prefault({}),
  balance_every: duration.prefault('1m').describe("How often each account's balance is read."),
  alerts: z.array(alertDestination).default([]),
  retain_payloads: duration.prefault('90d'),
  retain_history: duration
    .refine(
      (ms) => ms >= SHORTEST_HISTORY,
      'must be 30d or more, so that apps and operators have time to catch up. Leave it out to keep all history.',
    )
    .optional()
    .describe(
      "How long after a closed transfer's last activity its timeline and events are pruned. Never, unless set.",
    ),
  retain_records: duration
    .optional()
    .describe(
      'How long after a transfer ends its personal data may not be erased. Five years for live ones, unless set.',
    ),
  data_keys: oneOrMore(
    z
      .string()
      .trim()
      .refine((key) => key.length >= 32, 'must have at least 32 characters. `openssl rand -hex 32` makes one.'),
  )
    .optional()
    .describe('What the database must not give away is sealed with the first, and opened with any.'),
  callback_secrets: oneOrMore(
    z.string().refine((secret) => secret === STORED_SECRET || secret.length >= 32, 'must have at least 32 characters.'),
  )
    .default([STORED_SECRET])
    .describe('Secret callback URLs are made with the first, and accepted under any.'),
  trusted_proxies: addressList.optional().describe('Whose X-Forwarded-For is believed.'),
  log_level: word(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
  apps: z.array(app).min(1),
  routes: z.array(route).default([]),
});

export const accountFile = z.strictObject({
  adapter: z.string().trim().toLowerCase(),
  mode: word(['test', 'live']),
  base_url: baseUrl.optional(),
  enabled: flag.default(true).describe('False stops new transfers, while open ones finish.'),
  country: country.optional().describe('Reads national phone spellings.'),
  incoming_app: z.string().optional().describe('The app that is credited with payments that nobody started.'),
  limits: z
    .strictObject({ per_second: whole(1, 100_000).optional(), concurrent: whole(1, 1000).optional() })
    .default({})
    .describe('Calls to the provider, across all instances.'),
  allowed_sources: addressList.optional().describe('Callbacks from any other address are refused.'),
  codes: codes.default({}).describe('Meanings for the statuses and codes that the adapter does not list.'),
  fetch: z
    .strictObject({
      statements: flag.default(true).describe("Fetches and matches each day's statement."),
      changes: flag.default(true).describe('Finds refunds and disputes in lists, in place of querying each transfer.'),
    })
    .prefault({})
    .describe('Where the provider has calls for these.'),
  statement: statementOverride.optional(),
  statement_within: duration.optional().describe('Alerts when no statement has been imported for this long.'),
  float: floatLevels.default({}).describe("When a wallet is low. By default that is under a day's runway."),
  settings: z.record(z.string(), z.unknown()).default({}),
});

export type GatewayFile = z.output<typeof gatewayFile>;
export type AppConfig = z.output<typeof app>;
export type Route = z.output<typeof route>;
export type AccountFile = z.output<typeof accountFile>;
