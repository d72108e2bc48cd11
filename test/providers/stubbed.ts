/** Adapters whose every request gets a reply from a list, for testing how one message is read. */
import { adapters } from '../../providers/index.js';
import { simulators } from '../../providers/simulators.js';
import { money, parseJson } from '../../src/adapter/index.js';
import { readPhone } from '../../src/domain/phone.js';

/** Each reply is `{ status, headers, body }`. They are used in order, and the last one repeats. */
export function stubbed(name, replies = [{}], more = {}) {
  const adapter = adapters.find((each) => each.name === name);
  const left = [replies].flat();
  async function http() {
    const { status = 200, headers = {}, body } = left.length > 1 ? left.shift() : left[0];
    return { status, headers, json: parseJson(JSON.stringify(body) ?? '') };
  }
  const settings = adapter.settings.parse({ ...simulators[name]().settings, ...more });
  return adapter.open(settings, { mode: 'test', baseUrl: 'http://127.0.0.1', http, now: () => new Date() });
}

export const attemptAt = (type, request = {}, more = {}) => ({
  key: 'ours',
  startedAt: new Date(),
  saved: { idempotency: 'ours', recipient: 'RCP_1' },
  refs: [],
  request: {
    type,
    amount: money('90', 'GHS'),
    phone: readPhone('+233550000001'),
    payment_token: 'pm_1',
    return_url: 'http://127.0.0.1/back',
    expiresAt: new Date(Date.now() + 60_000),
    ...request,
  },
  ...more,
});

export const eventsIn = (name, event) => stubbed(name).read({ body: Buffer.from(JSON.stringify(event)) }).observations;
