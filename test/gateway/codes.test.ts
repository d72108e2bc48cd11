import { expect, test } from '@jest/globals';
import { markSend } from '../../src/domain/sending/mark.js';
import { useRig } from '../support/rig.js';
import { flowWithCode } from '../support/samples.js';
import { eventually } from '../support/waiting.js';

const rig = useRig({ accounts: { paystack: {}, pawapay: {} }, gateway: { provider_timeout: '2s' } });

const timesAsked = (id) => rig.app.eventsOf(id).filter(({ type }) => type === 'transfer.action_required').length;

for (const provider of ['paystack', 'pawapay']) {
  /** `lose` makes the first code go astray. The app must be asked for another, which must then pay. */
  async function expectAskedAgain(lose) {
    const { request, code } = flowWithCode(rig.sims[provider]);
    const { id } = await rig.start({ ...request, provider });
    const giveCode = () => rig.post(`/v1/transfers/${id}/input`, { code });
    await eventually(() => expect(timesAsked(id)).toBe(1));
    await lose(id, giveCode);
    await eventually(() => expect(timesAsked(id)).toBe(2));
    expect((await giveCode()).status).toBe(200);
    await rig.until(id, 'succeeded');
  }

  test(`${provider}: a code that found the provider down is asked for again`, () =>
    expectAskedAgain(async (_id, giveCode) => {
      await rig.sims[provider].goDown();
      await giveCode();
      await rig.sims[provider].listen();
    }));

  test(`${provider}: a code that died with its instance is asked for again`, () =>
    expectAskedAgain((id) =>
      rig.gateway.writer.submit({
        ids: [id],
        decide: (draft) => markSend(draft, draft.edit(id), 0, { id: 'dead', resendOf: () => 'never', hasInput: true }),
      }),
    ));
}

test('a code that is lost after a query has overtaken it is asked for again', async () => {
  const sim = rig.sims.paystack;
  const { request, code } = flowWithCode(sim);
  const { id } = await rig.start({ ...request, provider: 'paystack' });
  const giveCode = () => rig.post(`/v1/transfers/${id}/input`, { code });
  await eventually(() => expect(timesAsked(id)).toBe(1));
  let [queried, sent] = [false, false];
  sim.interfere = async ({ path }) => {
    if (path === '/charge/submit_otp' && !sent) {
      sent = true;
      return 'timeout';
    }
    if (!path.startsWith('/transaction/verify')) return undefined;
    queried = true;
    await eventually(() => expect(sent).toBe(true));
    return undefined;
  };
  await eventually(() => expect(queried).toBe(true));
  await giveCode();
  await eventually(() => expect(timesAsked(id)).toBe(2));
  expect((await giveCode()).status).toBe(200);
  await rig.until(id, 'succeeded');
});
