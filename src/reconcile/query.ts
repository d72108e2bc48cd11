import { setTimeout as sleep } from 'node:timers/promises';
import type { Account } from '../accounts/account.js';
import { readObservations } from '../codes/meanings.js';
import { countCodes, countThrown, noteWaiting } from '../codes/record.js';
import { mentions } from '../domain/news/report.js';
import { beginQuery, type Query, recordQuery } from '../domain/queries/query-result.js';
import { requestQueries, shortestGap } from '../domain/queries/query-schedule.js';
import type { Answer } from '../domain/sending/send-result.js';
import { attemptAt } from '../domain/transfer/transfer.js';
import type { Gateway } from '../runtime/gateway.js';
import { returnJob } from '../store/work.js';
import { operationOf, type Subject, viewAttempt } from '../transfers/attempts.js';
import { inBrief } from '../transfers/send.js';
import { BREATHER_MS, workerPatience } from './patience.js';
import { isLeftToSweep, skipQuery } from './skip-query.js';

type Queried = { answer: Answer | 'none' | undefined; summary?: string; exchanges?: unknown };

async function callProvider(gateway: Gateway, account: Account, subject: Subject, begun: Query): Promise<Queried> {
  const { provider, call } = account.open();
  const operation = operationOf(provider, attemptAt(subject.transfer, begun.attempt).operation);
  if (!operation?.query || account.config.mode !== subject.transfer.mode) return { answer: 'none' };
  const began = performance.now();
  const signal = (result: string) =>
    gateway.signals.emit('providerCall', { account: account.id, kind: 'query', result, ms: performance.now() - began });
  try {
    const attempt = viewAttempt(gateway.setup, subject, begun.attempt, begun.askedAt);
    const reply = await operation.query({ ...attempt, refs: [...attempt.refs, ...begun.lent] });
    // A code in an HTTP error describes the failed query, and not the payment.
    const failed = (call.exchanges.at(-1)?.status ?? 0) >= 400;
    const { news, met } = readObservations(account, reply.observations, failed ? 'query_error' : 'query');
    const observations = account.clean(news);
    const said =
      inBrief(observations) || (operation.answersByCallback ? 'its answer will come by callback' : 'nothing to report');
    signal('reply');
    countCodes(gateway, account, met, call.exchanges, begun.transferId);
    await noteWaiting(gateway, account, met, {
      channel: 'query',
      transferId: begun.transferId,
      attempt: begun.attempt,
    });
    return { answer: { ...reply, observations }, summary: `Asked the provider: ${said}.`, exchanges: call.exchanges };
  } catch (error) {
    signal('unknown');
    countThrown(gateway, account, 'unreadable_query', error, call.exchanges, begun.transferId);
    call.noteThrown(error);
    return {
      answer: undefined,
      summary: `Asked the provider, and learnt nothing. ${account.explain(error)}`,
      exchanges: call.exchanges,
    };
  } finally {
    // A limit is the account's, so all of its queries wait, on every instance.
    if (call.retryAfterMs !== undefined)
      await gateway.gate.holds.putOffQueries(account.id, call.retryAfterMs || shortestGap(gateway.setup.policy));
  }
}

/** Queries the provider about one attempt of a leased transfer, stores the answer, and ends the lease. */
export async function query(gateway: Gateway, subject: Subject, index: number): Promise<void> {
  const { transfer } = subject;
  const attempt = attemptAt(transfer, index);
  const account = gateway.setup.accounts.get(attempt.account);
  // A routed transfer can still be open at one account after another, which it tried first, has been removed.
  if (!account) return putOff(gateway, transfer.id, index, gateway.setup.policy.maxIntervalMs);
  if (await isLeftToSweep(gateway, account, transfer, index)) return skipQuery(gateway, account, transfer.id, index);
  const permit = await gateway.gate.acquire(account.config, 'query', workerPatience(gateway));
  if (typeof permit === 'string') {
    await sleep(BREATHER_MS);
    return returnJob(gateway.database, transfer.id, 'follow');
  }

  const begun = beginQuery(transfer, index, gateway.clock());
  const { answer, summary, exchanges } = await callProvider(gateway, account, subject, begun).finally(() =>
    permit.done(),
  );
  const observations = typeof answer === 'object' ? answer.observations : [];
  // The cues' receipts are loaded too, to see whether another transfer already has one of them.
  const lent = [...begun.lent, ...(attempt.cues ?? []).flatMap(({ refs }) => refs)];
  await gateway.writer.submit({
    ...mentions({ source: 'query', account: account.facts, observations, own: begun, lent }),
    decide(draft, desk) {
      if (summary) draft.note(transfer, 'query', summary, exchanges);
      recordQuery(draft, begun, answer, account.facts);
      desk.endLease(transfer.id, 'follow');
    },
  });
}

function putOff(gateway: Gateway, id: string, index: number, pauseMs: number): Promise<void> {
  return gateway.writer.submit({
    ids: [id],
    decide(draft, desk) {
      attemptAt(draft.edit(id), index).queries.dueAt = draft.now + pauseMs;
      desk.endLease(id, 'follow');
    },
  });
}

/** Has a worker query the provider about a transfer at once, whatever its status. */
export function queryNow(gateway: Gateway, id: string, by: string): Promise<void> {
  return gateway.writer.submit({
    ids: [id],
    decide(draft) {
      const transfer = draft.edit(id);
      draft.note(transfer, 'request', `${by} called for a status query.`);
      requestQueries(draft, transfer);
    },
  });
}
