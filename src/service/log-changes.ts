import { maskPhone } from '../domain/phone.js';
import type { Gateway } from '../runtime/gateway.js';
import { maskNumbers } from '../runtime/log.js';

const LEVELS: Record<string, 'info' | 'debug'> = {
  created: 'info',
  status: 'info',
  reply: 'info',
  query: 'debug',
  sent: 'debug',
  waiting: 'debug',
};

/** One line for each transfer that starts or changes status, each answer to a send, and each case. */
export function logChanges({ log, signals }: Gateway): void {
  signals.on('commit', ({ notes, cases, transfers }) => {
    for (const { transferId, kind, summary } of notes) {
      const level = LEVELS[kind];
      if (!level || !log.isLevelEnabled(level)) continue;
      const { account, phone } = transfers.get(transferId) ?? {};
      const masked = kind === 'created' && phone ? maskPhone(phone) : undefined;
      log[level]({ transfer_id: transferId, account, phone: masked }, maskNumbers(summary));
    }
    // A case's summary is not logged, because it can name a person and erasure cannot reach the log.
    for (const change of cases) {
      if (change.opens)
        log.warn({ transfer_id: change.transferId, account: change.account, kind: change.kind }, 'case opened');
    }
  });
}
