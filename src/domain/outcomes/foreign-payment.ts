/**
 * The provider has a payment under our key that we did not ask for, as after a database was wiped or copied. Adopting
 * it would tell the app that its payee was paid, so the provider's news of it is set aside, and operators decide.
 */
import type { Target } from '../news/report.js';
import type { Observation } from '../observation.js';
import { stopWithholding } from '../sending/withholding.js';
import { Draft } from '../transfer/draft.js';

export function onForeignPayment(draft: Draft, { transfer, attempt }: Target, finding: string): void {
  const advice = `Look up ${attempt.key} in the provider's records, and decide whether this ${transfer.type} was made.`;
  // Operators who have booked it have already judged this.
  if (transfer.outcomeSource === 'operator' && transfer.facts.moved) return;
  draft.openCase(transfer, 'foreign_payment', `${finding} ${advice}`);
  if (transfer.facts.moved) return;
  Object.assign(attempt, { state: 'foreign', step: undefined });
  attempt.queries.dueAt = undefined;
  stopWithholding(draft, transfer, 'Its key is in use at the provider.');
  draft.closeCase(transfer, 'no_answer', 'The provider has answered, about another payment.');
}

/** Once operators find that the payment is ours, the provider is believed again. */
export function settleForeignPayment(draft: Draft, { transfer, attempt }: Target, { kind }: Observation): void {
  if (attempt.state !== 'foreign') return;
  if (kind === 'succeeded') attempt.state = 'acknowledged';
  draft.closeCase(transfer, 'foreign_payment', `Operators decided that it ${kind}.`);
}
