import { expect, test } from '@jest/globals';
import { startedId } from '../../src/domain/ids.js';
import { newAttempt } from '../../src/domain/transfer/attempt.js';
import { newTransfer } from '../../src/domain/transfer/transfer.js';
import { describeRaces, useRig, withRig } from '../support/rig.js';
import { MTN, mtnPayout } from '../support/samples.js';
import { eventually } from '../support/waiting.js';

describeRaces('a database that was restored from a dump', () => {
  const rig = useRig({ accounts: { mpesa: {} } });

  test('lets the loser of a race for a new transfer with an event try again', async () => {
    // A dump makes constraints in order of name, and PostgreSQL checks the oldest first. So `events_by_id` now leads.
    await rig.sql('alter table events drop constraint events_pkey, add primary key (transfer_id, sequence)');
    const id = startedId('remit', 'contested');
    const change = {
      ids: [id],
      decide(draft) {
        if (draft.peek(id)) return 'found';
        const attempts = [newAttempt('payout', { account: 'mpesa', key: id }, draft.now)];
        const fields = {
          id,
          appId: 'remit',
          type: 'payout',
          account: 'mpesa',
          mode: 'test',
          currency: 'KES',
          attempts,
        };
        const transfer = draft.add(newTransfer(draft.now, { ...fields, amount: 100n, status: 'pending' }), 'Started.');
        draft.openCase(transfer, 'provider_notice', 'Call the provider.');
        return 'added';
      },
    };
    const waiting = `select from pg_stat_activity where datname = current_database() and wait_event = 'transactionid'`;
    let loser;
    const winner = await rig.gateway.writer.submitWith(change, async () => {
      loser = rig.gateway.writer.submit(change).catch((error) => error.code);
      await eventually(async () => expect(await rig.sql(waiting)).toHaveLength(1));
    });
    expect([winner, await loser]).toEqual(['added', 'found']);
    expect(await rig.sql('select type from events')).toEqual([{ type: 'transfer.needs_review' }]);
  });
});

test('a change is stored once, and its caller is told so, though a listener to the commit throws', () =>
  withRig({ accounts: MTN }, async (rig) => {
    rig.gateway.log.level = 'silent';
    rig.gateway.signals.once('commit', () => {
      throw new Error('A fault in a listener.');
    });
    const { id } = await rig.start(mtnPayout);
    await rig.until(id, 'succeeded');
    expect(await rig.story(id)).toEqual(['succeeded 5000']);
    expect(rig.sims.mtn.payments).toHaveLength(1);
  }));
