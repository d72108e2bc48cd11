/**
 * The provider has a payment under our key that we did not ask for, as after a database was wiped or copied. Adopting
 * it would tell the app that its payee was paid, so the provider's news of it is set aside, and operators decide.
 */
import type { Target } from '../news/report.js';
import type { Observation } from '../observation.js';
import { stopWithholding } from '../sending/withholding.js';
import type { Draft } from '../transfer/draft.js';
import { acknowledge } from './pending.js';

/** The risk that operators accept when they find that the payment is ours. */
const JUDGED_OURS = 'foreign payment';

export function onForeignPayment(draft: Draft, target: Target, finding: string): void {
  const { transfer, attempt } = target;
  const advice = `Look up ${attempt.key} in the provider's records, and decide whether this ${transfer.type} was made.`;
  if (transfer.releasedFrom?.includes(JUDGED_OURS)) return;
  draft.openCase(transfer, 'foreign_payment', `${finding} ${advice}`);
  if (transfer.facts.moved) return;
  // A transfer that we took for unsent must become pending, so that it leaves its queue and operators can decide it.
  if (transfer.status === 'initiated') acknowledge(draft, target, 'the provider has a payment under its key');
  Object.assign(attempt, { state: 'foreign', step: undefined });
  attempt.queries.dueAt = undefined;
  stopWithholding(draft, transfer, 'Its key is in use at the provider.');
  draft.closeCase(transfer, 'no_answer', 'The provider has answered, about another payment.');
}

/** Once operators find that the payment is ours, the provider is believed again. */
export function settleForeignPayment(draft: Draft, { transfer, attempt }: Target, { kind }: Observation): void {
  if (attempt.state !== 'foreign') return;
  if (kind === 'succeeded') {
    attempt.state = 'acknowledged';
    transfer.releasedFrom = [...(transfer.releasedFrom ?? []), JUDGED_OURS];
  }
  draft.closeCase(transfer, 'foreign_payment', `Operators decided that it ${kind}.`);
}
