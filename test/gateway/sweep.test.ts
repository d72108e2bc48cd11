import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, expect, test } from '@jest/globals';
import { useRig } from '../support/rig.js';
import { eventually } from '../support/waiting.js';

const rig = useRig({
  accounts: { wave: { incoming_app: 'remit', limits: { per_second: 50 } } },
  instances: process.env.DATABASE_URL ? 2 : 1,
  gateway: { provider_timeout: '2s' },
});

const DOWN = { status: 500, body: {} };
const stored = async (name) =>
  (
    await rig.sql(`select receipt from transfers where starts_with(receipt, $1) and status = 'succeeded' order by 1`, [
      name,
    ])
  ).map(({ receipt }) => receipt);
const sweptUntil = async () => +(await rig.sql('select swept_until from accounts'))[0].swept_until;

/** Makes the provider list one payment on each of its pages. Gives the numbers of the pages as they are asked for. */
function listPages(name, { last, before = (_page) => undefined, next = (page) => page + 1 }) {
  const asked = [];
  rig.sims.wave.interfere = async (ctx) => {
    if (ctx.path !== '/v1/transactions') return undefined;
    const [owner, number] = ctx.query.after?.split(':') ?? [name, 1];
    if (owner !== name) return undefined;
    const page = Number(number);
    asked.push(page);
    const timestamp = new Date().toISOString();
    const payment = {
      transaction_id: `${name}${page}`,
      transaction_type: 'merchant_payment',
      amount: '500',
      currency: 'XOF',
      timestamp,
    };
    const page_info = { has_next_page: page !== last, end_cursor: `${name}:${next(page)}` };
    return (await before(page)) ?? { status: 200, body: { page_info, items: [payment] } };
  };
  return asked;
}

afterEach(async () => {
  rig.sims.wave.interfere = () => undefined;
  const now = Date.now();
  await eventually(async () => expect(await sweptUntil()).toBeGreaterThan(now));
});

test('the pages before a failure are stored, and after a restart the sweep resumes at the page that failed', async () => {
  let down = true;
  const asked = listPages('A', { last: 4, before: (page) => (page === 3 && down ? DOWN : undefined) });
  await eventually(() => expect(asked).toContain(3));
  // A listed payment is stored at once, and booked a moment later by a worker.
  expect(await rig.sql('select receipt from transfers order by 1')).toEqual([{ receipt: 'A1' }, { receipt: 'A2' }]);
  await eventually(async () => expect(await stored('A')).toEqual(['A1', 'A2']));
  const before = await sweptUntil();
  await rig.restart();
  expect(await sweptUntil()).toBe(before);
  down = false;
  await eventually(async () => expect(await stored('A')).toEqual(['A1', 'A2', 'A3', 'A4']));
  expect(asked.join('')).toMatch(/^123+4/);
});

test('a sweep that outlasts the timeout and the lease asks for each page once', async () => {
  const asked = listPages('B', { last: 8, before: () => (asked.length <= 8 ? sleep(1000) : undefined) });
  await eventually(async () => expect(await stored('B')).toHaveLength(8));
  expect(asked.slice(0, 8)).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
});

test("each page takes a turn of the account's rate limit", async () => {
  const turnsTaken = [];
  const turn = async () => +(await rig.sql('select next_slot_at from accounts'))[0].next_slot_at;
  listPages('C', { last: 3, before: async () => void turnsTaken.push(await turn()) });
  await eventually(async () => expect(await stored('C')).toHaveLength(3));
  expect(new Set(turnsTaken.slice(0, 3)).size).toBe(3);
});

test.each([
  ['repeats its cursor', 'D', { next: () => 2 }],
  ['no longer takes the cursor', 'F', { before: (page) => (page === 2 ? DOWN : undefined) }],
])('when the provider %s, the period is begun again and not passed over', async (_, name, pages) => {
  const asked = listPages(name, pages);
  await eventually(() => expect(asked).toContain(2));
  const before = await sweptUntil();
  await eventually(() => expect(asked.lastIndexOf(1)).toBeGreaterThan(0));
  expect(Math.max(...asked)).toBeLessThan(5);
  expect(await sweptUntil()).toBe(before);
});

test('a provider that pages for ever is left at the thousandth page', async () => {
  let down = true;
  const asked = listPages('E', { before: (page) => (page === 2 && down ? DOWN : undefined) });
  const skipAhead = 'update accounts set sweep_pages = 997 where sweep_pages = 1 and leased_until is null returning id';
  await eventually(async () => expect(await rig.sql(skipAhead)).toHaveLength(1));
  const before = await sweptUntil();
  down = false;
  await eventually(() => expect(asked.join('')).toMatch(/^12+341/));
  expect(await sweptUntil()).toBe(before);
});
