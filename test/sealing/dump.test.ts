import { describe, expect, test } from '@jest/globals';
import { simulators } from '../../providers/simulators.js';
import { readAudit } from '../../src/cases/audit-search.js';
import { closeCase } from '../../src/cases/closing.js';
import { propose } from '../../src/cases/decisions.js';
import { openCasesOf } from '../../src/cases/queue.js';
import { basisOf } from '../../src/cases/rulings.js';
import { search } from '../../src/console/search.js';
import { openDatabase } from '../../src/runtime/gateway.js';
import { link } from '../../src/statements/link.js';
import { openStatement } from '../../src/statements/reader.js';
import { openWorkspace, stage } from '../../src/statements/staging.js';
import { mayHaveUnsealed } from '../../src/store/keys-in-use.js';
import { readTransfer } from '../../src/store/read.js';
import { Player } from '../conformance/player.js';
import { mpesaFile, useFiles } from '../statements/files.js';
import { useRig } from '../support/rig.js';
import { mpesaPayout } from '../support/samples.js';
import { eventually } from '../support/waiting.js';
import { ACCOUNTS, GATEWAY } from '../upgrade/format-1/configuration.js';
import { dump as released } from '../upgrade/format-1/dump.js';
import { hashesOf, traces, waysIn } from './thief.js';

const write = useFiles();

const idle = (rig) => Promise.all(Object.values(rig.sims).map((sim) => sim.courier.idle()));

describe('a dump after mixed traffic', () => {
  const adapters = Object.keys(simulators);
  const rig = useRig({
    accounts: Object.fromEntries(adapters.map((id) => [id, id === 'mpesa' ? { incoming_app: 'remit' } : {}])),
    // Enough to have every transfer queried, and little enough for a small machine.
    gateway: { reconcile: { first_after: '300ms', max_interval: '1m' } },
  });
  const PERSON = {
    name: 'Wanjiru Ndegwa',
    email: 'odile.quist@example.com',
    description: 'Rent for Wanjiru',
    metadata: { note: 'Ndegwa family' },
  };
  const SENDER = {
    first_name: 'Zebedee',
    last_name: 'Thackeray',
    address: '9 Quillon Row',
    id_type: 'passport',
    id_number: 'PX5550123',
    date_of_birth: '1971-04-09',
    phone: '+447700900123',
    country: 'GB',
  };
  const WORDS = new Set('wanjiru ndegwa odile zebedee thackeray quillon PX5550123 1971-04-09 kamotho'.split(' '));
  const phones = new Set(['+447700900123', '+254711222333', '+254722000999']);
  const accountNumbers = new Set();
  const fingerprints = [];

  const stored = (id) => readTransfer(rig.gateway.database, id);

  async function play(player, flow, outcome) {
    const parties = flow.request.type === 'payout' ? { sender: { ...flow.request.sender, ...SENDER } } : {};
    const { id } = await player.play(
      flow,
      { outcome },
      { ...PERSON, name: flow.request.name ?? PERSON.name, ...parties },
    );
    // A page that declined a payer stays open for another try.
    if (outcome === 'succeed') await rig.until(id, { status: expect.stringMatching(/succeeded|authorised/) });
    const { phone, details, paidTo, fingerprint } = await stored(id);
    if (phone) phones.add(phone);
    for (const name of [details.name, details.email, paidTo]) if (name) WORDS.add(name);
    if (details.bank) accountNumbers.add(details.bank.account_number);
    fingerprints.push(fingerprint);
  }

  test.each(adapters)('takes in every flow of %s, paid and declined', async (id) => {
    const player = new Player(rig, id);
    await rig.gateway.account(id).open().provider.register?.();
    for (const flow of player.sim.protocol.flows) {
      await Promise.all(['succeed', 'decline'].map((outcome) => play(player, flow, outcome)));
    }
    expect(player.sim.payments.map(({ state }) => state)).toContain('succeeded');
  });

  test("takes in a provider's words, a payer's, an operator's and a statement's", async () => {
    const mpesa = new Player(rig, 'mpesa');
    for (let skipped = 0; skipped < 50; skipped++) mpesa.newAmount();
    const open = await mpesa.begin({ request: { ...mpesaPayout, phone: '+254711222333' } }, { outcome: 'hang' });
    const words = 'No wallet for 254711222333 - JOSEPH KAMOTHO';
    const [{ key, id: theirs }] = await eventually(() => {
      expect(mpesa.payments(open)).toHaveLength(1);
      return mpesa.payments(open);
    });
    const Result = { ResultCode: 2040, ResultDesc: words, OriginatorConversationID: key, ConversationID: theirs };
    const url = rig.setup.urls.forAttempt({ transferId: open.id, attempt: 0 });
    expect((await rig.http('POST', url, { body: { Result } })).status).toBe(200);
    const failed = await rig.until(open.id, { status: 'failed', failure: { message: expect.stringContaining(words) } });
    expect((await rig.events(open.id)).at(-1).data.failure).toEqual(failed.failure);

    const reason = 'Mr Kamotho rang from 0711222333';
    await rig.gateway.writer.submit({
      ids: [open.id],
      decide: (draft) => draft.openCase(draft.edit(open.id), 'provider_notice', words),
    });
    const [found] = await openCasesOf(rig.gateway.database, open.id);
    expect(await closeCase(rig.gateway, found, { by: 'ama', reason })).toBe('closed');
    const ruling = { action: 'paid', amount: BigInt(open.amount.replace('.', '')), receipt: 'SKL0000001' };
    await propose(rig.gateway, {
      transferId: open.id,
      ruling,
      reason,
      basis: basisOf(await stored(open.id)),
      by: 'ama',
    });
    const entries = await readAudit(rig.gateway.database, { text: 'KAMOTHO' }, undefined, 10);
    expect(entries.map(({ summary }) => summary.split(': ').at(-1))).toEqual([reason, reason]);

    const body = JSON.stringify({ amount: '310', phone: '254711222333', account: 'Kamotho 0722000999' });
    const headers = { 'content-type': 'application/json' };
    await fetch(`${mpesa.sim.url}/simulator/paybill`, { method: 'POST', headers, body });
    const reference = 'Kamotho 0722000999';
    const paidIn = await eventually(async () => {
      const { data } = (await rig.get(`/v1/transfers?reference=${encodeURIComponent(reference)}`)).body;
      expect(data).toMatchObject([{ reference, status: 'succeeded' }]);
      return data[0];
    });
    expect((await rig.events(paidIn.id))[0].data.reference).toBe(reference);
    expect((await search(rig.gateway, reference)).transfers).toMatchObject([{ id: paidIn.id }]);

    // An import that is under way, or was killed.
    const row = { receipt: 'SKL0000002', time: '2026-03-14 10:00:00', paidIn: '1.00', account: reference };
    const file = write(mpesaFile([{ ...row, party: '254711222333 - JOSEPH KAMOTHO' }]));
    const [{ id }] = await rig.sql(
      `insert into statement_imports (account_id, started_at) values ('mpesa', now()) returning id`,
    );
    const bench = await openWorkspace(rig.gateway.database, id, 'mpesa');
    await stage(
      bench,
      (await openStatement(rig.gateway.account('mpesa'), file)).entries(() => undefined),
    );
    await link(bench, true);
    expect(await rig.dump()).toContain('SKL0000002');
  });

  test('has no personal value, no hash to guess one by, and no way to a callback URL', async () => {
    await idle(rig);
    expect((await rig.sql(`select from transfers where status = 'failed'`)).length).toBeGreaterThan(adapters.length);
    const numbers = [...[...phones].map((phone) => phone.slice(-9)), ...accountNumbers];
    // As a whole number, since ids and times are full of digits.
    const whole = numbers.map((number) => `(?<![a-f])${number}(?![0-9a-f])`);
    const kept = await rig.everythingKept();
    expect([...WORDS, ...whole].filter((value) => !new RegExp(value, 'i').test(kept))).toEqual([]);

    const dump = await rig.dump();
    expect(traces(dump, [...WORDS, ...whole, ...[...phones].flatMap(hashesOf), ...fingerprints])).toEqual([]);
    expect(waysIn(dump, rig.setup)).toEqual([]);
  });
});

describe('a dump of a database that release 0.1.0 wrote', () => {
  const rig = useRig({
    accounts: ACCOUNTS,
    gateway: { ...GATEWAY, public_url: released.publicUrl },
    // Nothing is due yet, so only the sealing changes anything.
    surroundings: { clock: () => released.recordedAt - 3_600_000 },
  });
  const phones = [...new Set(released.sql.match(/\+\d{11,13}/g))];
  const values = ['c_48213', 'école', 'Mensah', 'Seen in the portal', '722000456', '722000999'];
  const patterns = [...values, ...phones.map((phone) => `(?<![a-f])${phone.slice(-9)}(?![0-9a-f])`)];

  test('gave all away, and gives nothing away once the new release has run by itself', async () => {
    const { config } = rig.setup;
    await rig.stopInstance();
    const database = await openDatabase(config);
    await database.query(`drop schema public cascade; create schema public; ${released.sql}`);
    const log = await database.query('select summary from public.audit_log order by id desc');
    await database.close();
    await rig.startInstance();
    expect(patterns.filter((pattern) => traces(released.sql, [pattern]).length === 0)).toEqual([]);
    expect(waysIn(released.sql.replaceAll("'", '"'), rig.setup)).toHaveLength(1);

    await eventually(async () => expect(await mayHaveUnsealed(rig.gateway.database)).toBe(false));
    const dump = await rig.dump();
    expect(traces(dump, [...patterns, ...phones.flatMap(hashesOf)])).toEqual([]);
    expect(waysIn(dump, rig.setup)).toEqual([]);

    expect((await rig.get('/v1/events?limit=500')).text).toBe(released.feed);
    for (const [id, url] of Object.entries(released.callbackUrls))
      expect(rig.gateway.account(id).callbackUrl).toBe(url);
    expect((await readAudit(rig.gateway.database, {}, undefined, 100)).slice(-log.length)).toMatchObject(log);
    const transfers = Object.values(released.transfers).map((text) => JSON.parse(text));
    for (const { id, phone, reference } of transfers) {
      for (const text of [phone, reference].filter(Boolean))
        expect((await search(rig.gateway, text)).transfers.map((found) => found.id)).toContain(id);
    }
  });
});
