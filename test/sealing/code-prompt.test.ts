import { expect, test } from '@jest/globals';
import { unpackState } from '../../src/store/rows.js';
import { useRig } from '../support/rig.js';
import { flowWithCode, mills, movedSince } from '../support/samples.js';

const rig = useRig({ accounts: { paystack: {} } });

test("a provider's request for a code cannot be read without the key, and the code still pays", async () => {
  const { request, code } = flowWithCode(rig.sims.paystack);
  const { id, amount } = await rig.start({ provider: 'paystack', amount: '90.00', ...request });
  const message = 'Enter the voucher code from your phone';
  await rig.until(id, { next_action: { type: 'input', message } });

  const [{ state }] = await rig.sql('select state from transfers where id = $1', [id]);
  expect(JSON.stringify(unpackState(state))).not.toContain(message);

  await rig.post(`/v1/transfers/${id}/input`, { code });
  await rig.until(id, 'succeeded');
  expect(movedSince(rig.sims.paystack)).toBe(mills(amount));
});
