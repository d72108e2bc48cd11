/** A small definition to vary, and a kit that answers from a list, for testing what a definition means. */
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from '@jest/globals';
import { declarative } from '../../providers/declarative/adapter.js';
import { money, parseBody } from '../../src/adapter/index.js';
import { readPhone } from '../../src/domain/phone.js';

export const NOW = new Date('2027-01-15T08:00:00Z');
export const SECRET = 'bench-hook-secret';
export const CREDENTIALS = { door: 'bench-door-word', hook: SECRET };
export const READ = { our_ref: 'ref', their_ref: 'id', status: 'state', amount: 'sum' };

const BASE = {
  base_url: 'http://127.0.0.1:1',
  auth: { headers: { Authorization: 'Key {{ settings.door }}' } },
  currencies: ['KES'],
  amounts: { unit: 'major' },
  payout: {
    create: { post: '/send', json: { ref: '{{ our_ref }}', sum: '{{ amount }}' }, read: READ },
    status: { get: '/sent/{{ our_ref }}', read: READ },
    callback: { read: READ },
    insist: { recipient: 'these tests send as little as they can' },
    statuses: { open: 'pending', done: 'succeeded', no: 'failed' },
  },
};

/** The definition, with the values at some dotted paths replaced, or removed by `undefined`. */
export function definitionWith(changes = {}) {
  const definition = JSON.parse(JSON.stringify(BASE));
  for (const [path, value] of Object.entries(changes)) {
    const steps = path.split('.');
    const parent = steps.slice(0, -1).reduce((table, step) => (table[step] ??= {}), definition);
    parent[steps.at(-1)] = value;
  }
  return JSON.parse(JSON.stringify(definition));
}

export const issuesOf = (settings) =>
  declarative.settings.safeParse(settings).error?.issues.map(({ path, message, params }) => ({
    at: path.join('.'),
    message,
    ...params,
  })) ?? [];

/** `replies` are `[HTTP status, body]`, and are used up in order. */
export function openSettings(settings, { replies = [], baseUrl = 'http://127.0.0.1:1', now = NOW } = {}) {
  const sent = [];
  const http = async (request) => {
    sent.push(request);
    const [status, body] = replies.shift() ?? [404, ''];
    return {
      status,
      headers: {},
      json: parseBody(typeof body === 'string' ? body : JSON.stringify(body), request.replyFormat),
    };
  };
  const kit = { mode: 'test', baseUrl, http, now: () => now };
  const provider = declarative.open(declarative.settings.parse(settings), kit);
  return { provider, sent, http, operation: provider.operations.payout ?? provider.operations.collection };
}

export const open = (changes, options) =>
  openSettings({ ...CREDENTIALS, definition: definitionWith(changes) }, options);

export const attempt = (request = {}, more = {}) => ({
  key: 'ours-1',
  startedAt: NOW,
  saved: {},
  refs: [],
  callbackUrl: 'http://127.0.0.1:2/own',
  request: {
    type: 'payout',
    amount: money('150.5', 'KES'),
    phone: readPhone('+254700000123'),
    return_url: 'http://127.0.0.1:2/back',
    expiresAt: NOW,
    ...request,
  },
  ...more,
});

export const call = (body, headers = {}, { method = 'POST', query = '' } = {}) => ({
  method,
  url: new URL(`http://127.0.0.1:2/callbacks/bench${query}`),
  suffix: '',
  headers,
  body: Buffer.from(body),
});

export function scratchFiles() {
  const folder = mkdtempSync(join(tmpdir(), 'momogate-definitions-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  return (name: string, text: string) => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
}
