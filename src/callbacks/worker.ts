import { shortestGap } from '../domain/queries/query-schedule.js';
import { SECOND } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import { claimFrom } from '../worker/claim.js';
import { ClaimLoop, type Worker } from '../worker/claim-loop.js';
import { NO_ACCOUNT } from './receive.js';
import { type CallbackRow, retryUnmatched } from './reread.js';

const LEASE_MS = 5 * SECOND;

const claim = claimFrom<CallbackRow>({
  name: 'unmatched',
  table: 'callbacks',
  lane: 'account_id',
  due: 'due_at',
  returning: 'id, account_id, received_at, proof, outcome, call',
});

export function unmatchedWorker(gateway: Gateway): Worker {
  const loop: Worker = new ClaimLoop({
    lanes: () => [NO_ACCOUNT, ...gateway.setup.accounts.keys()].map((key) => ({ key, room: 16 })),
    claim: (lanes) => claim(gateway.database, lanes, gateway.clock(), LEASE_MS),
    async run(row) {
      const pause = await retryUnmatched(gateway, row);
      if (pause !== undefined) loop.wake(pause);
    },
    onError: (error) => gateway.report('Matching a callback', error),
  });
  gateway.signals.on(
    'callback',
    ({ outcome }) => outcome === 'unmatched' && loop.wake(shortestGap(gateway.setup.policy) / 4),
  );
  return loop;
}
