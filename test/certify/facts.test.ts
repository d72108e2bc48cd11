import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { simulators } from '../../providers/simulators.js';
import { judgeFacts } from '../../src/certify/facts.js';

const README = `# A provider

## Unconfirmed facts

| Question | Reading taken |
| --- | --- |
| Is it signed? <!-- certify: payout.proof --> | Yes. |
| Does a repeat pay? <!-- certify: payout.repeat=absent --> | Yes. |
| For how long is a key kept? <!-- certify refutes: payout.repeat=shown --> | A day. |
| Are shillings whole? <!-- certify in UGX: payout.seen --> | No. |
| Is the id short enough? <!-- certify confirms: payout.proof --> | Yes. |
| Is \`a \\| b\` final? | No. |

## Limits

| Not | A fact |
`;

const resultsOf = (currency, ...checks) => judgeFacts(README, '', currency, checks).map(({ result }) => result);
const check = (id, result, guard) => ({ id, result, guard });

test('a fact holds or fails by its check, and is otherwise not tried', () => {
  const found = [
    check('payout.proof', 'passed'),
    check('payout.repeat', 'passed', 'shown'),
    check('payout.seen', 'passed'),
  ];
  expect(resultsOf('UGX', ...found)).toEqual(['held', 'failed', 'not_tried', 'held', 'held', 'not_tried']);
  expect(resultsOf('KES', ...found)[3]).toBe('not_tried');
  const bent = [check('payout.proof', 'failed'), check('payout.repeat', 'failed', 'absent')];
  expect(resultsOf('UGX', ...bent)).toEqual(['failed', 'held', 'failed', 'not_tried', 'not_tried', 'not_tried']);
  expect(resultsOf('UGX', { ...check('payout.proof', 'passed'), proof: 'unsigned' })[0]).toBe('not_tried');
  expect(judgeFacts(README, '', 'UGX', [])[0]).toMatchObject({ fact: 'Is it signed?', reading: 'Yes.' });
});

const readmeOf = (name) => readFileSync(`providers/${name}/README.md`, 'utf8');
const CHECK =
  /^(credentials|balance|recipient|decline|capture|cancel|callbacks|codes|(collection|refund|payout)(\.(callback|proof|query|amount|balance|seen|repeat))?)$/;

test.each(Object.keys(simulators))("%s's facts are found, and each tag names checks that exist", (name) => {
  const facts = judgeFacts(readmeOf(name), '', 'USD', []);
  expect(facts.length).toBeGreaterThan(0);
  expect(facts.filter(({ fact, reading }) => `${fact}${reading}`.includes('<!--'))).toEqual([]);
  expect(facts.flatMap(({ checks }) => checks).filter((id) => !CHECK.test(id))).toEqual([]);
});

test('a definition gets only its own facts', () => {
  const facts = judgeFacts(readmeOf('declarative'), 'notchpay', 'XAF', []).map(({ fact }) => fact);
  expect(facts.length).toBeGreaterThan(0);
  for (const fact of facts)
    expect(
      readmeOf('declarative')
        .split('\n')
        .find((line) => line.includes(fact)),
    ).toMatch(/^\| Notch Pay/);
  expect(judgeFacts(readmeOf('declarative'), '', 'XAF', [])).toEqual([]);
});
