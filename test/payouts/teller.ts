/** A made-up provider of wallets, banks and merchants, and its adapter. A test steers it through `desk`. */
import { z } from 'zod';
import { failure, money, text } from '../../src/adapter/index.js';

const BANKS = [
  { country: 'NG', code: '044', name: 'Access Bank' },
  { country: 'NG', code: '058', name: 'Guaranty Trust Bank' },
];
const NETWORKS = { GH: ['mtn', 'vodafone'], SN: ['orange', 'free', 'wave'], KE: ['mpesa'] };

const settings = z.object({
  networks: z.record(z.string(), z.array(z.string())).default(NETWORKS),
  banks: z.array(z.any()).default(BANKS),
  can: z.array(z.string()).default(['look_up']),
  fields: z.record(z.string(), z.any()).optional(),
});

function observe(json) {
  const seen = { about: [], payee: text(json, 'payee'), payeeBank: text(json, 'bank') };
  const status = text(json, 'status');
  if (status === 'pending' || status === 'not_found') return { ...seen, kind: status };
  if (status !== 'paid')
    return { ...seen, kind: 'failed', failure: failure(status, { message: text(json, 'message') }) };
  const amount = money(text(json, 'amount'), text(json, 'currency'));
  return { ...seen, kind: 'succeeded', amount, paidTo: text(json, 'holder') };
}

function open({ networks, banks, can, fields }, { http }) {
  async function get(path, query) {
    const { status, json } = await http({ method: 'GET', path, query });
    if (status !== 200) throw new Error(`HTTP ${status}`);
    return json;
  }
  async function holderOf(payee) {
    const name = text(await get('/holder', { payee }), 'name') ?? null;
    return { active: name !== null, name };
  }
  async function pay({ key, request }) {
    const { amount, phone, bank, merchant, network, sender, provider_fields } = request;
    const payee = phone?.e164 ?? bank?.account_number ?? merchant.number;
    const parties = can.includes('sender') ? { sender } : {};
    const body = { key, ...amount, payee, bank: bank?.code, network, provider_fields, ...parties };
    const { json } = await http({ method: 'POST', path: '/pay', json: body });
    return text(json, 'refused') ? { refused: failure(text(json, 'refused')) } : { observations: [observe(json)] };
  }
  const payout = {
    needs: ['phone'],
    optional: can.includes('merchant') ? ['merchant'] : [],
    networks: Object.entries(networks).flatMap(([country, names]) => names.map((network) => ({ country, network }))),
    banks,
    providerFields: fields,
    plan: (_, { seed }) => ({ key: seed, first: 'pay', forwards: can.includes('sender') ? ['sender'] : [] }),
    steps: { pay: { resend: 'never', run: pay } },
    query: async ({ key }) => ({ observations: [observe(await get('/status', { key }))] }),
  };
  return {
    redact: [],
    callbacks: 'signed',
    operations: { payout },
    verify: () => 'forged',
    read: () => ({ observations: [] }),
    ...(can.includes('look_up') && {
      checkRecipient: ({ phone }) => holderOf(phone.e164),
      checkBankAccount: ({ bank }) => holderOf(bank.account_number),
    }),
    ...(can.includes('predict') && {
      predictNetwork: async ({ e164 }) => text(await get('/network', { payee: e164 }), 'network'),
      closures: async () => get('/closed'),
    }),
  };
}

const ADAPTER = { name: 'teller', title: 'Teller', settings, baseUrl: () => 'http://127.0.0.1:9', open };

const freshDesk = () => ({
  holders: {},
  ported: {},
  closed: [],
  requests: [],
  lookUps: 0,
  lookUpDown: false,
  answer: {},
});

/** An account for the rig. `desk.requests` is the provider's own record, and `desk.answer` overrides its next answers. */
export function teller(own = {}) {
  const desk = freshDesk();
  const outcomes = new Map();
  function serve(router) {
    router.get('/holder', (ctx) => {
      desk.lookUps++;
      if (desk.lookUpDown) ctx.status = 503;
      else ctx.body = { name: desk.holders[ctx.query.payee] };
    });
    router.get('/network', (ctx) => (ctx.body = { network: desk.ported[ctx.query.payee] }));
    router.get('/closed', (ctx) => (ctx.body = desk.closed));
    router.get('/status', (ctx) => (ctx.body = outcomes.get(ctx.query.key) ?? { status: 'not_found' }));
    router.post('/pay', (ctx) => {
      const { json } = ctx.state;
      ctx.body = { ...json, status: 'paid', holder: desk.holders[json.payee], ...desk.answer };
      if (desk.answer.refused) return;
      desk.requests.push(json);
      outcomes.set(json.key, ctx.body);
    });
  }
  return {
    desk,
    reset: () => Object.assign(desk, freshDesk()),
    account: {
      adapter: ADAPTER,
      protocol: { settings: own, flows: [], retriesCallbacks: false, serve, callbacks: () => [] },
    },
  };
}
