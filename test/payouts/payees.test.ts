import { text } from 'node:stream/consumers';
import { beforeEach, describe, expect, test } from '@jest/globals';
import { parse } from 'csv-parse/sync';
import { Momogate } from '../../src/client/index.js';
import { search } from '../../src/console/search.js';
import { digest } from '../../src/domain/ids.js';
import { exportTransfers } from '../../src/statements/export.js';
import { readTransfer } from '../../src/store/read.js';
import { PERSONAL_DATA } from '../../src/store/sealed-columns.js';
import { unpackState } from '../../src/store/rows.js';
import { stateSchema } from '../../src/store/state-schema.js';
import { erase } from '../../src/upkeep/erasure.js';
import { API_KEY, useRig } from '../support/rig.js';
import { eventually } from '../support/waiting.js';
import { teller } from './teller.js';

const first = teller({ can: ['look_up', 'merchant'], fields: { branch: { description: 'The branch.' } } });
const second = teller({ can: ['look_up', 'sender'] });
const blind = teller({ can: [], fields: { tag: { description: 'A tag.', required: true } } });
const tellers = { first, second, blind };

const rig = useRig({
  accounts: { first: first.account, second: second.account, blind: blind.account },
  app: { look_ups_per_minute: 5, caps: [{ currency: 'GHS', per_day: '1000' }] },
  gateway: { routes: [{ provider: 'first', fallbacks: ['blind', 'second'] }] },
});

const bank = { code: '058', account_number: '0123456789' };
const toBank = { type: 'payout', amount: '5000', currency: 'NGN', country: 'NG', bank, name: 'Ngozi Eze' };
const toWallet = { type: 'payout', amount: '50', currency: 'GHS', phone: '+233241234567' };
const toTill = {
  type: 'payout',
  amount: '50',
  currency: 'KES',
  country: 'KE',
  merchant: { kind: 'till', number: '512345' },
};
const later = { headers: { prefer: 'respond-async' } };
const MISMATCH = { status: 'failed', failure: { code: 'name_mismatch', certainty: 'not_sent' } };

const paid = () => Object.values(tellers).flatMap(({ desk }) => desk.requests);
const story = async (id) => (await rig.timeline(id)).map(({ summary }) => summary).join('\n');
const count = async (table) => (await rig.sql(`select count(*)::int from ${table}`))[0].count;
const check = (request) => rig.post('/v1/transfers/check', { reference: 'checked', ...request }, { key: '' });

beforeEach(() => {
  for (const { desk, reset } of Object.values(tellers)) {
    reset();
    desk.holders[bank.account_number] = 'EZE NGOZI BLESSING';
  }
});

test('a bank payout is checked by name, paid, and shown with its holder', async () => {
  const payout = await rig.start({ ...toBank, bank: { ...bank, account_number: '012 345 6789' } });
  const shown = {
    bank,
    name: 'Ngozi Eze',
    country: 'NG',
    network: null,
    name_match: 'match',
    paid_to: 'EZE NGOZI BLESSING',
  };
  expect(payout).toMatchObject({ status: 'succeeded', provider: 'first', phone: null, ...shown });
  expect(paid()).toMatchObject([{ payee: '0123456789', bank: '058' }]);
  expect(await rig.events(payout.id)).toMatchObject([{ data: shown }]);
  expect((await search(rig.gateway, '012-345 6789')).transfers.map(({ id }) => id)).toContain(payout.id);
});

test('a till is paid', async () => {
  expect(await rig.start(toTill)).toMatchObject({ status: 'succeeded', merchant: toTill.merchant });
  expect(paid()).toMatchObject([{ payee: '512345' }]);
});

test.each([
  ['bank', { bank: '057' }],
  ['account', { payee: '1123456789' }],
  ['masked account', { payee: '******6780' }],
])('a success for another %s is not booked', async (_, answer) => {
  first.desk.answer = answer;
  const { id, status } = await rig.start(toBank);
  expect([status, await rig.openCases(id)]).toEqual(['pending', ['foreign_payment']]);
  expect((await rig.get('/v1/transfers?needs_review=true')).body.data[0].id).toBe(id);
  expect((await rig.get('/v1/transfers?needs_review=false')).body.data.map((one) => one.id)).not.toContain(id);
});

test.each([
  ['bank.code', { ...toBank, bank: { ...bank, code: '999' } }],
  ['bank.code', { ...toBank, bank: { ...bank, code: 58 } }],
  ['bank.account_number', { ...toBank, bank: { ...bank, account_number: '123456789' } }],
  ['bank.account_number', { ...toBank, bank: { code: '058' } }],
  ['bank', { ...toBank, phone: '+2348031234567' }],
  ['bank', { ...toBank, type: 'collection' }],
  ['bank', { ...toBank, country: 'GH' }],
  ['country', { ...toBank, country: undefined }],
  ['network', { ...toBank, network: 'mtn' }],
  ['network', { ...toWallet, network: 'banana' }],
  ['network', { ...toWallet, network: 'airteltigo' }],
  ['phone', { ...toWallet, phone: '+233302123456' }],
  ['name', { ...toWallet, verify_name: true }],
  ['verify_name', { ...toBank, provider: 'blind', provider_fields: { tag: 'a' } }],
  ['merchant', { ...toTill, provider: 'second' }],
  ['merchant.account', { ...toTill, merchant: { kind: 'pay_bill', number: '400200' } }],
  ['sender.date_of_birth', { ...toWallet, sender: { date_of_birth: '23/04/1990' } }],
  ['recipient.nationality', { ...toWallet, recipient: { nationality: 'Ghanaian' } }],
  ['provider_fields.colour', { ...toWallet, provider_fields: { colour: 'red' } }],
  ['provider_fields.branch', { ...toWallet, provider_fields: { branch: 7 } }],
  ['provider_fields.tag', { ...toWallet, provider: 'blind' }],
])('a wrong %s is refused by a start and a dry run alike (%#)', async (field, request) => {
  const before = await count('transfers');
  const { status, body } = await rig.post('/v1/transfers', { reference: 'refused', ...request });
  expect([status, body.errors?.[0].field]).toEqual([422, field]);
  expect((await check(request)).body.errors).toEqual(body.errors);
  expect([await count('transfers'), paid()]).toEqual([before, []]);
});

describe('verify_name', () => {
  test.each([
    ['at once', {}],
    ['from the queue', later],
  ])('stops another name %s', async (_, options) => {
    const { id } = await rig.start({ ...toBank, name: 'Ngozi Okafor' }, options);
    await rig.until(id, { ...MISMATCH, name_match: 'no_match' });
    expect([paid(), await rig.story(id)]).toEqual([[], ['failed']]);
  });

  test('takes no name for no match, and can be turned off', async () => {
    const request = { ...toWallet, name: 'Ama Boateng' };
    expect(await rig.start({ ...request, verify_name: true })).toMatchObject({
      ...MISMATCH,
      name_match: 'unavailable',
    });
    expect(await rig.start(request)).toMatchObject({ status: 'succeeded', name_match: null });
    expect(await rig.start({ ...toBank, name: 'Someone Else', verify_name: false })).toMatchObject({
      status: 'succeeded',
    });
    expect(first.desk.lookUps).toBe(1);
  });

  test('checks again at a fallback, and passes over an account with no look-up', async () => {
    first.desk.answer = { refused: 'provider_unavailable' };
    const request = { ...toBank, provider_fields: { tag: 'a' } };
    await rig.until((await rig.start(request)).id, { status: 'succeeded', provider: 'second' });
    second.desk.holders[bank.account_number] = 'MUSA GARBA';
    await rig.until((await rig.start(request)).id, { ...MISMATCH, provider: 'second', name_match: 'no_match' });
    expect(paid()).toHaveLength(1);
  });

  test('waits quietly while the look-up is down, holds up nothing else, and then goes on', async () => {
    first.desk.lookUpDown = true;
    const request = { ...toBank, provider: 'first' };
    const ids = [];
    for (const name of [...Array(6).fill('Ngozi Eze'), 'Musa Garba'])
      ids.push((await rig.start({ ...request, name })).id);
    const waiting = { status: 'initiated', waiting_reason: 'provider_unavailable', name_match: null };
    expect(await rig.transfer(ids[0])).toMatchObject(waiting);
    expect(await rig.start({ ...request, verify_name: false })).toMatchObject({ status: 'succeeded' });
    expect(await rig.start(toBank)).toMatchObject({ status: 'succeeded', provider: 'second' });

    const stories = () => Promise.all(ids.map(story));
    const versions = () => rig.sql('select version from transfers where id = any($1) order by id', [ids]);
    const [lines, before, asked] = [await stories(), await versions(), first.desk.lookUps];
    await eventually(async () => expect(first.desk.lookUps).toBeGreaterThanOrEqual(asked + 2));
    // Each retry is one probe, so most of the queue has not been touched.
    const rewritten = (await versions()).filter(({ version }, n) => version !== before[n].version);
    expect(rewritten.length).toBeLessThanOrEqual(3);
    expect(await stories()).toEqual(lines);
    first.desk.lookUpDown = false;
    await rig.until(ids.pop(), MISMATCH);
    for (const id of ids) await rig.until(id, 'succeeded');
    expect(paid()).toHaveLength(8);
  });
});

test('a dry run tells what would happen, and stores nothing', async () => {
  const before = [await count('transfers'), await count('history')];
  const answer = { provider: 'first', network: null, name_match: 'match', waiting_reason: null };
  expect((await check(toBank)).body).toEqual(answer);
  expect((await check({ ...toBank, name: 'Musa Garba' })).body).toEqual({ ...answer, name_match: 'no_match' });
  expect((await check(toWallet)).body).toEqual({ ...answer, network: 'mtn', name_match: null });
  expect((await check({ ...toWallet, amount: '1001' })).body.code).toBe('amount_cap_exceeded');
  first.desk.lookUpDown = true;
  expect((await check(toBank)).body).toEqual({ ...answer, provider: 'second' });
  const down = { ...answer, name_match: 'unavailable', waiting_reason: 'provider_unavailable' };
  expect((await check({ ...toBank, provider: 'first' })).body).toEqual(down);
  expect([await count('transfers'), await count('history'), ...paid()]).toEqual(before);
  await rig.start({ ...toWallet, reference: 'taken' });
  expect((await check({ ...toWallet, reference: 'taken' })).body.code).toBe('duplicate_reference');
});

test('the accounts and the dry run say what is not going out', async () => {
  const availability = async () => (await rig.get('/v1/providers')).body.data[1].operations.payout.availability;
  await rig.gateway.gate.holds.holdOutgoing('second', 'provider_float_low', 'GHS');
  expect(await availability()).toEqual([
    { currency: 'GHS', going_out: false, reason: 'provider_float_low' },
    { currency: null, going_out: true, reason: null },
  ]);
  expect((await check({ ...toWallet, provider: 'second' })).body.waiting_reason).toBe('provider_float_low');
  await rig.gateway.gate.holds.resume('second');
  expect(await availability()).toEqual([{ currency: null, going_out: true, reason: null }]);
});

describe('parties', () => {
  const sender = { first_name: 'Chidi', last_name: 'Anozie', id_number: 'P99887766', date_of_birth: '1984-02-29' };
  const recipient = { last_name: 'Ezenwa', relationship: 'sister', phone: '+2348035550101' };

  test('are read back and exported, and the timeline says which were not forwarded', async () => {
    const given = { sender, recipient, provider_fields: { branch: 'Yaba' } };
    const kept = await rig.start({ ...toBank, ...given });
    expect(await story(kept.id)).toMatch(/sender and recipient details are kept, but not forwarded: first/);
    expect(first.desk.requests).toMatchObject([{ provider_fields: { branch: 'Yaba' } }]);
    expect(JSON.stringify([kept, await rig.transfer(kept.id), await rig.events(kept.id)])).not.toMatch(
      /Anozie|sister|Yaba/,
    );
    expect((await rig.get(`/v1/transfers/${kept.id}?expand=parties`)).body).toMatchObject(given);
    expect((await rig.get('/v1/transfers?expand=parties&limit=1')).body.data).toMatchObject([given]);
    const rows = parse(await text(exportTransfers(rig.gateway.database, {})), { columns: true });
    expect(rows.at(-1)).toMatchObject({
      sender_id_number: 'P99887766',
      recipient_relationship: 'sister',
      bank_code: '058',
    });

    const forwarded = await rig.start({ ...toBank, sender, provider: 'second' });
    expect(await story(forwarded.id)).not.toMatch(/not forwarded/);
    expect(second.desk.requests).toMatchObject([{ sender }]);
  });

  test('are stored only as personal data, with the account and its holder, and erasure removes them', async () => {
    const own = { code: '044', account_number: '0055443322' };
    const request = { ...toBank, bank: own, name: 'Tamuno Briggs', provider: 'second' };
    const traces = /0055443322|Tamuno|Pepple|K1122334/i;
    second.desk.holders[own.account_number] = 'BRIGGS TAMUNO IBIM';
    const { id } = await rig.start({ ...request, sender: { last_name: 'Pepple', id_number: 'K1122334' } });
    second.desk.answer = { status: 'invalid_account', message: 'Account 0055443322 is closed.', holder: undefined };
    expect((await rig.start(request)).failure.message).toBe('Account [personal] is closed.');
    const lines = (await rig.everythingKept()).split('\n').filter((line) => traces.test(line));
    expect(lines).toHaveLength(2);
    expect(await rig.opened(PERSONAL_DATA)).toEqual(expect.arrayContaining(lines));

    expect((await erase(rig.gateway, { bank: { ...own, code: '058' } })).transfers).toEqual([]);
    // The failed payout is still queried. An answer that names the account is removed by the upkeep, not the erasure.
    rig.sims.second.failNext(
      { status: 200, body: { status: 'invalid_account' } },
      Infinity,
      ({ path }) => path === '/status',
    );
    expect((await erase(rig.gateway, { bank: own })).transfers).toHaveLength(2);
    expect(await rig.everythingKept()).not.toMatch(traces);
    rig.sims.second.interfere = () => undefined;
    expect(await rig.transfer(id)).toMatchObject({ bank: null, name: null, paid_to: null, name_match: 'match' });
  });
});

test('a fingerprint is what release 0.1.0 made of the same request, and a default spelt out is no change', async () => {
  const request = { ...toWallet, phone: '+233201234567', network: 'Vodafone', reference: 'old', name: 'Ama' };
  const { id } = await rig.start(request, { key: 'old' });
  const released = `{"amount":"50","capture":"automatic","currency":"GHS","metadata":{},"name":"Ama","network":"vodafone","phone":"+233201234567","reference":"old","type":"payout"}`;
  expect((await readTransfer(rig.gateway.database, id)).fingerprint).toBe(digest(released));
  const again = (changes) => rig.post('/v1/transfers', { ...request, ...changes }, { key: 'old' });
  expect((await again({ verify_name: false, provider_fields: {} })).status).toBe(200);
  expect((await again({ verify_name: true })).body.code).toBe('idempotency_conflict');
});

test('the client lists, checks and looks up, and look-ups are limited', async () => {
  const client = new Momogate({ url: rig.services[0].url, apiKey: API_KEY, retries: 0 });
  const providers = ['first', 'second', 'blind'];
  expect(await client.listBanks('ng')).toContainEqual({ code: '058', name: 'Guaranty Trust Bank', providers });
  expect((await client.listNetworks('GH')).map(({ code }) => code)).toEqual(['mtn', 'telecel']);
  expect(await client.checkTransfer({ ...toBank, reference: 'by-client' })).toMatchObject({ name_match: 'match' });

  const { id } = await rig.start({
    ...toWallet,
    phone: '+233551112223',
    provider: 'second',
    sender: { country: 'GB' },
  });
  expect((await client.getTransfer(id, { expand: 'parties' })).sender).toEqual({ country: 'GB' });
  const idsOf = async (query) => (await rig.get(`/v1/transfers?${query}`)).body.data.map((one) => one.id);
  expect(await idsOf('phone=+233551112223&provider=second')).toEqual([id]);
  expect([await idsOf('phone=%2B233551112223&provider=first'), await idsOf('batch_id=none')]).toEqual([[], []]);

  first.desk.lookUpDown = true;
  const enquiry = { country: 'NG', bank_code: '058', account_number: bank.account_number, name: 'N. Eze' };
  expect(await client.findRecipient(enquiry)).toMatchObject({
    provider: 'second',
    name: 'EZE NGOZI BLESSING',
    name_match: 'close',
  });
  await expect(client.checkRecipient('blind', enquiry)).rejects.toMatchObject({ code: 'not_supported' });
  for (let left = 3; left > 0; left--) await client.checkRecipient('second', enquiry);
  const { status, headers } = await rig.get('/v1/recipient?phone=%2B233241234567');
  expect([status, Number(headers.get('retry-after')) > 1]).toEqual([429, true]);
});

test('every state that these tests stored fits the schema', async () => {
  for (const { state } of await rig.sql('select state from transfers'))
    expect(stateSchema.safeParse(unpackState(state)).error).toBeUndefined();
});
