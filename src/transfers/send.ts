import type { Account } from '../accounts/account.js';
import type { Health } from '../accounts/gate.js';
import type { Exchange } from '../accounts/provider-call.js';
import { HIDDEN } from '../accounts/redactor.js';
import type { Refusal, Reply } from '../adapter/contract.js';
import { Throttled } from '../adapter/translate.js';
import { type Met, readSendAnswer } from '../codes/meanings.js';
import { countCodes, countThrown, noteWaiting } from '../codes/record.js';
import type { Observation } from '../domain/observation.js';
import type { Mark } from '../domain/sending/mark.js';
import { givesVerdict, isOnlySend, type SendResult } from '../domain/sending/send-result.js';
import { attemptAt } from '../domain/transfer/transfer.js';
import type { Gateway } from '../runtime/gateway.js';
import { operationOf, type Subject, viewAttempt } from './attempts.js';

export type Sent = { result: SendResult; health: Health; summary: string; exchanges: Exchange[] };

export const inBrief = (observations: Observation[]): string =>
  observations
    .slice(0, 4)
    .map(
      ({ kind, providerStatus }) =>
        `${kind.replace('_', ' ')}${providerStatus ? ` (${providerStatus.slice(0, 60)})` : ''}`,
    )
    .join(', ');

function interpret(account: Account, answer: Reply | Refusal): Omit<Sent, 'exchanges'> {
  if (!('refused' in answer)) {
    const result = { kind: 'reply', ...answer, observations: account.clean(answer.observations) } as const;
    const summary = `The provider answered: ${inBrief(result.observations) || 'accepted'}.`;
    return { result, summary, health: givesVerdict(answer) ? { state: 'well' } : { state: 'sick', detail: summary } };
  }
  const failure = account.cleanFailure(answer.refused);
  const summary = `The provider refused${answer.passing ? ' for now' : ''}: ${failure.code}. ${failure.message}`;
  // A wrong PIN or key would otherwise fail the whole queue in seconds, and could lock the wallet.
  const health: Health =
    failure.code === 'configuration_error' ? { state: 'misconfigured', detail: summary } : { state: 'well' };
  if (!answer.passing) return { result: { kind: 'refused', failure }, summary, health };
  return failure.code === 'provider_float_low'
    ? { result: { kind: 'unheard', reason: 'provider_float_low' }, summary, health: { state: 'well' } }
    : {
        result: { kind: 'unheard', reason: 'provider_unavailable' },
        summary,
        health: { state: 'throttled', detail: summary },
      };
}

/** A provider may quote the payer's code in what it says about it. */
function withoutCode(answer: Reply | Refusal, code: string): Reply | Refusal {
  const scrub = (name: string, value: unknown) =>
    typeof value === 'string' && ['message', 'needsInput', 'reason'].includes(name)
      ? value.replaceAll(code, HIDDEN)
      : value;
  return JSON.parse(JSON.stringify(answer, scrub));
}

/** Runs a marked step at the provider. It never throws: whatever happened is a result to record. */
export async function send(
  gateway: Gateway,
  account: Account,
  subject: Subject,
  mark: Mark,
  input?: string,
): Promise<Sent> {
  const { provider, call } = account.open(mark.deadline);
  const began = performance.now();
  const { transferId, attempt, binding } = mark;
  let sent: Omit<Sent, 'exchanges'>;
  let met: Met[] = [];
  try {
    const stored = attemptAt(subject.transfer, attempt);
    const step = operationOf(provider, stored.operation)?.steps?.[mark.step];
    if (!step) throw new Error(`Account ${account.id} no longer has the step "${mark.step}"`);
    const answer = await step.run(viewAttempt(gateway.setup, subject, mark.attempt), input);
    const read = readSendAnswer(account, answer, {
      isOnly: isOnlySend(stored, mark),
      binding,
      followedUp: call.followedUp,
    });
    met = read.met;
    sent = interpret(account, input === undefined ? read.news : withoutCode(read.news, input));
  } catch (error) {
    countThrown(gateway, account, 'unreadable_reply', error, call.exchanges, transferId);
    const detail = account.explain(error);
    const mayHaveMovedMoney = call.exposures > 0 && mark.binding;
    const state = error instanceof Throttled ? 'throttled' : mayHaveMovedMoney ? 'sick' : 'unreachable';
    call.noteThrown(error);
    const { retryAfterMs } = call;
    const health = { state, detail, retryAfterMs } as const;
    sent =
      call.exposures === 0
        ? {
            result: { kind: 'unheard', reason: 'provider_unavailable' },
            summary: `Not sent. ${detail}`,
            health,
          }
        : { result: { kind: 'unknown', retryAfterMs }, summary: `The outcome is unknown. ${detail}`, health };
  }
  gateway.signals.emit('providerCall', {
    account: account.id,
    kind: 'send',
    result: sent.result.kind,
    ms: performance.now() - began,
  });
  countCodes(gateway, account, met, call.exchanges, transferId);
  await noteWaiting(gateway, account, met, { channel: 'send', transferId, attempt, mark: mark.id });
  if (input === undefined) return { ...sent, exchanges: call.exchanges };
  // The payer's code is in the request under a name that only the adapter knows, and the reply may echo it.
  const exchanges = call.exchanges.map(({ request, status }) => ({ request: request.split('?')[0] ?? '', status }));
  return { ...sent, summary: sent.summary.replaceAll(input, HIDDEN), exchanges };
}
