import { readFileSync } from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { eventually } from '../support/waiting.js';
import { useConsole, Visitor } from './visitor.js';

const desk = useConsole({ accounts: { mtn: { adapter: 'mtn-momo' }, paystack: {} } });
const { rig } = desk;
const scrape = async () => (await new Visitor(rig).open('/metrics')).html;

beforeAll(async () => {
  const { id } = await desk.begin('mtn', 'payout', { loseCallbacks: true });
  await rig.until(id, 'succeeded');
  await rig.events(id);
  await rig.until((await desk.begin('mtn', 'payout', { outcome: 'wrong_amount' })).id, { needs_review: true });
  await rig.http('POST', '/callbacks/paystack', { body: { event: 'from-outside' } });
  await rig.http('POST', '/callbacks/from-outside', { body: {} });
  await rig.gateway.gate.holds.pause('paystack');
});

test('the metrics follow what happened, and no label comes from outside', async () => {
  await eventually(async () =>
    expect((await scrape()).split('\n')).toEqual(
      expect.arrayContaining([
        'momogate_transfers_started_total{account="mtn",type="payout"} 2',
        'momogate_outcomes_total{account="mtn",type="payout",status="succeeded",source="reconciler"} 1',
        'momogate_settle_seconds_count{account="mtn",type="payout"} 1',
        'momogate_provider_call_seconds_count{account="mtn",kind="send",result="reply"} 2',
        'momogate_callbacks_total{account="paystack",outcome="invalid_signature"} 1',
        'momogate_callbacks_total{account="(none)",outcome="not_found"} 1',
        'momogate_deliveries_total{app="remit",result="accepted"} 2',
        'momogate_open_transfers{account="mtn"} 1',
        'momogate_open_transfers{account="paystack"} 0',
        'momogate_open_cases{account="mtn",kind="amount_mismatch"} 1',
        'momogate_account_held{account="paystack",cause="paused"} 1',
        'momogate_undelivered_events{app="remit"} 0',
        'momogate_database_up 1',
      ]),
    ),
  );
  expect(await scrape()).not.toContain('from-outside');
});

test('the alert rules use only metrics that exist, and the manual lists them all', async () => {
  const served = [...(await scrape()).matchAll(/^# TYPE (momogate_\w+)/gm)].map(([, name]) => name);
  const { rules } = parse(readFileSync('config/alerts.yaml', 'utf8')).groups[0];
  const used = rules.flatMap(({ expr }) => expr.match(/momogate_\w+/g) ?? []);
  expect(used).not.toEqual([]);
  expect(served).toEqual(expect.arrayContaining(used));
  const manual = readFileSync('docs/monitoring.md', 'utf8');
  expect(served.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});

test('the counters are still served when the gauges cannot be read', async () => {
  await rig.sql('alter table decisions rename to elsewhere');
  await eventually(async () => expect(await scrape()).toContain('momogate_database_up 0'));
  expect(await scrape()).toContain('momogate_transfers_started_total{account="mtn",type="payout"} 2');
  expect(await scrape()).not.toContain('momogate_open_transfers');
});
