import { adapters } from '../../providers/index.js';
import { certify } from '../../src/certify/certify.js';
import { loadConfig } from '../../src/config/load.js';
import { money } from '../../src/domain/money.js';
import { readPhone } from '../../src/domain/phone.js';
import { createLogger } from '../../src/runtime/log.js';

/** What each simulator is tried with. A number that ends in 9901 is declined. */
export const TRIALS = {
  mpesa: ['KES', '+254712000345'],
  'mtn-momo': ['XAF', '+237670000123'],
  'airtel-money': ['UGX', '+256750000123'],
  'orange-webpay': ['XOF'],
  'orange-cameroon': ['XAF', '+237690000123'],
  wave: ['XOF', '+221770000123'],
  pawapay: ['ZMW', '+260960000123', 'mtn'],
  paystack: ['GHS', '+233240000001', 'mtn'],
  flutterwave: ['KES', '+254700000001'],
  stripe: ['GBP'],
  'checkout-com': ['GBP'],
};

const ALL = ['collection', 'refund', 'payout', 'decline', 'capture', 'cancel'];
export const only = (...parts) => ALL.filter((part) => !parts.includes(part));

/** Runs the check on one of a rig's accounts, with a person who uses each page as told and gives `answers`. */
export async function run(rig, id, { answers = () => undefined, stopping, party, change, ...terms } = {}) {
  const config = loadConfig(rig.directory, adapters, { ...process.env, PORT: `${rig.ports[0]}` });
  change?.(config);
  const [currency, phone, network] = TRIALS[rig.accountFiles[id].adapter] ?? [];
  const said = [];
  const clicks = [];
  const person = {
    say(line) {
      said.push(line);
      const [, choice, url] = /Open this page, and (\w+) there: (http:\/\/127\.0\.0\.1\S+)/.exec(line) ?? [];
      if (url) clicks.push(fetch(url, { method: 'POST', body: new URLSearchParams({ choice }), redirect: 'manual' }));
    },
    ask: async (question) => answers(question),
  };
  const { findings, transcript } = await certify({
    config,
    id,
    person,
    log: createLogger('silent'),
    stopping: stopping ?? new AbortController().signal,
    terms: {
      amount: currency && money(currency === 'GBP' ? '5' : '100', currency),
      party: { phone: phone && readPhone(phone), network, ...party },
      declining: phone && id !== 'wave' ? { phone: readPhone(`${phone.slice(0, -4)}9901`) } : undefined,
      skip: [],
      despiteIncoming: false,
      waitMs: 20_000,
      callbackWaitMs: 700,
      pollMs: 50,
      ...terms,
    },
  });
  await Promise.all(clicks);
  const results = Object.fromEntries(findings.checks.map(({ id: name, result }) => [name, result]));
  const failures = Object.fromEntries(
    findings.checks.filter(({ result }) => result === 'failed').map(({ id: name, detail }) => [name, detail]),
  );
  return { ...findings, results, failures, said, transcript };
}
