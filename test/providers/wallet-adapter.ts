import { adapters } from '../../providers/index.js';
import { simulators } from '../../providers/simulators.js';
import { money, parseJson } from '../../src/adapter/index.js';

const BASE_URL = 'http://127.0.0.1';

/**
 * One operation of an adapter, with no gateway round it. Each call is given the provider's replies, as
 * `[status, body]`, in the order of its requests.
 */
export function operationOf(name, type, settings = {}) {
  const adapter = adapters.find((each) => each.name === name);
  const parsed = adapter.settings.parse({ ...simulators[name]().settings, ...settings });
  const sent = [];
  function open(replies = []) {
    async function http(request) {
      sent.push(request);
      const [status, body] = replies.shift();
      return { status, headers: {}, json: parseJson(JSON.stringify(body)) };
    }
    return adapter.open(parsed, { mode: 'test', baseUrl: BASE_URL, http, now: () => new Date() });
  }
  const callingCode = parsed.callingCode ?? (name === 'mpesa' ? '254' : '237');
  const request = {
    type,
    amount: money('500', parsed.currency ?? (name === 'mpesa' ? 'KES' : 'XAF')),
    phone: { callingCode, significant: '700000123', digits: `${callingCode}700000123` },
    return_url: BASE_URL,
    expiresAt: new Date(),
  };
  const parent = { key: 'PARENT', request, refs: [], receipt: 'RECEIPT123' };
  const plan = (fields = {}) =>
    open().operations[type].plan({ ...request, ...fields }, { seed: 'ab'.repeat(16), parent });
  const attempt = () => ({
    key: plan().key,
    request,
    parent: type === 'refund' ? parent : undefined,
    refs: [],
    saved: { ...plan().saved, checkout: 'ws_CO_1', payment: 'TOKEN1', page: 'page1' },
    startedAt: new Date(),
    callbackUrl: BASE_URL,
  });
  return {
    sent,
    open,
    plan,
    /** Runs the step that moves a wallet's money: the planned one, or the last where that only prepares. */
    send: (...replies) => {
      const { steps } = open(replies).operations[type];
      const first = steps[plan().first];
      return (first.resend === 'harmless' ? Object.values(steps).at(-1) : first).run(attempt());
    },
    query: (...replies) => open(replies).operations[type].query(attempt()),
    read: (body, answers = 'step') =>
      open().read({
        body: Buffer.from(JSON.stringify(body)),
        suffix: '',
        own: { attempt: attempt(), operation: type, answers },
      }),
  };
}
