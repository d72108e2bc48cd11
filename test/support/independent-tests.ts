import { afterEach } from '@jest/globals';

// It skips a job that is locked, so that it can never deadlock with the gateway.
const POSTPONE = `
  update work set due_at = now() + interval '1 hour' where (transfer_id, kind) in (
    select transfer_id, kind from work
    where transfer_id = any($1) and due_at < now() + interval '30 minutes' for no key update skip locked
  )`;

/**
 * For tests that share a rig, but no transfers. After each test the simulators behave normally again, and the transfers
 * of the tests before it stop being polled. At a rig's quick pace, that polling would cost more than the tests do.
 */
export function keepTestsApart(rig) {
  let earlier = [];
  afterEach(async () => {
    for (const sim of Object.values(rig.sims))
      Object.assign(sim, { interfere: () => undefined, spoilReply: () => undefined });
    await rig.sql(POSTPONE, [earlier]);
    earlier = (await rig.sql('select distinct transfer_id from work')).map(({ transfer_id }) => transfer_id);
  });
}
