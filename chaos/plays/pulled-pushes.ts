/**
 * The steady load's M-Pesa account reads the Pull API, which lists each paid STK push under our key. The gateway keeps
 * a provisional record of a row whose receipt it does not know yet, and must hand that receipt over to the push.
 */
import { mpesaProtocol } from '../../providers/mpesa/simulator.js';
import type { Books, Dossier } from '../audit/dossiers.js';
import { isOpen } from '../audit/evidence.js';
import { breach, type Finding, judged } from '../audit/findings.js';
import type { Rules } from '../audit/rules.js';
import { APP_ID } from '../client.js';
import { courseOf } from '../provider.js';
import { coded } from './accounts.js';
import type { Account } from './play.js';

const ACCOUNT = 'mpesa';

/** It has an `incoming_app`, so that a row which is mistaken for a new payment would be credited, and caught. */
export const mpesaWithPull = (): Account =>
  coded('mpesa', { protocol: mpesaProtocol({ pull: true }), file: { incoming_app: APP_ID } });

const isPulledRow = ({ transfer, intent }: Dossier): boolean =>
  transfer.account_id === ACCOUNT && transfer.type === 'collection' && !intent;

export const wasSettledByPull = ({ transfer, payments }: Dossier): boolean =>
  transfer.account_id === ACCOUNT &&
  transfer.type === 'collection' &&
  transfer.status === 'succeeded' &&
  payments.some((payment) => courseOf(payment).replyLost && payment.behaviour.loseCallbacks);

export function* checkPulled({ unordered }: Books): Generator<Finding> {
  for (const { transfer } of unordered.filter(isPulledRow)) {
    yield judged('pulled push credited twice');
    if (transfer.settled > 0n)
      yield breach('pulled push credited twice', `${transfer.receipt} is an STK push's.`, transfer.id);
  }
}

export const pullRules: Rules = {
  expects: isPulledRow,
  excuses: [
    {
      why: 'the Pull API lists an STK push under another receipt than a forged callback gave it',
      kind: 'unclaimed_payment',
      applies: (one) =>
        isPulledRow(one) && isOpen(one.transfer) && one.payments.some((payment) => courseOf(payment).forgedAt),
    },
  ],
};
