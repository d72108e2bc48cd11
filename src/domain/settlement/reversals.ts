/** Money taken back, and given again, after it moved. */
import { describe, greatest, minorIn, type MinorText } from '../money.js';
import { type ObservationOf, reasonFor, type Report } from '../news/report.js';
import { isNewerThan } from '../news/trust.js';
import type { Observation } from '../observation.js';
import { agreeIfNewer } from '../outcomes/disagreement.js';
import { addOperatorReversal } from '../placeholders/operator-reversals.js';
import { requestQueries } from '../queries/query-schedule.js';
import type { Draft } from '../transfer/draft.js';
import type { Reversal, Transfer } from '../transfer/transfer.js';
import { rebalance } from './sums.js';

const larger = (a: MinorText | undefined, b: MinorText): MinorText =>
  a === 'all' || b === 'all' ? 'all' : `${greatest(BigInt(a ?? 0), BigInt(b))}`;

type ReversalNews = ObservationOf<'reversed' | 'reinstated'>;

/**
 * A dispute can be won and then lost under one id, and callbacks come in any order. So once money has been given
 * again, only a query that began later can say which way it went last. Returns the reversal as the news leaves it, or
 * undefined if the news changes nothing.
 */
function afterNews(
  draft: Draft,
  transfer: Transfer,
  entry: Reversal,
  news: ReversalNews,
  amount: MinorText,
  report: Report,
) {
  const { id, kind } = news;
  const isReturn = kind === 'reinstated';
  const saysBoth = report.observations.some((other) => other.kind === 'reinstated' && other.id === id);
  const isLostAgain = entry.turnedAt !== undefined && entry.returned === undefined;
  const contradicts = isReturn ? isLostAgain : entry.returned !== undefined && !saysBoth;
  if (contradicts && isNewerThan(report, entry.turnedAt ?? 0)) {
    const taken = larger(entry.taken, amount);
    return { id, taken, returned: isReturn ? amount : undefined, turnedAt: draft.now };
  }
  if (contradicts) requestQueries(draft, transfer);
  const side = isReturn ? 'returned' : 'taken';
  const figure = larger(entry[side], amount);
  if (figure === entry[side] || (isReturn && isLostAgain)) return undefined;
  // News of a return may itself be older than a loss that we have heard of.
  if (isReturn && report.source !== 'query') requestQueries(draft, transfer);
  return { ...entry, [side]: figure, turnedAt: isReturn ? draft.now : entry.turnedAt };
}

/** Returns false if the news was already known. */
function bookForProvider(
  draft: Draft,
  transfer: Transfer,
  news: ReversalNews,
  amount: MinorText,
  report: Report,
): boolean {
  const reversals = transfer.facts.reversals ?? [];
  const entry = reversals.find(({ id }) => id === news.id) ?? { id: news.id };
  const changed = afterNews(draft, transfer, entry, news, amount, report);
  if (changed) transfer.facts.reversals = [...reversals.filter((reversal) => reversal !== entry), changed];
  return changed !== undefined;
}

export function onReversal(draft: Draft, transfer: Transfer, observation: ReversalNews, report: Report): boolean {
  const { id, kind, amount } = observation;
  const minor = amount === 'all' ? amount : minorIn(transfer.currency, amount)?.toString();
  if (minor === undefined) {
    const summary = `The provider ${kind} ${amount === 'all' ? amount : describe(amount)}, which is not in ${transfer.currency}.`;
    draft.openCase(transfer, 'provider_notice', summary, `${kind} ${id}`);
    return true;
  }
  if (report.source === 'operator')
    addOperatorReversal(draft, transfer, minor === 'all' ? transfer.settled : BigInt(minor));
  else if (!bookForProvider(draft, transfer, observation, minor, report)) return false;
  // Only a payment that was made can be taken back, so its success is on the way or was lost.
  if (!transfer.facts.moved) requestQueries(draft, transfer);
  rebalance(draft, transfer, `${kind} ${id}`, reasonFor(report, observation));
  return true;
}

export function onUndone(draft: Draft, transfer: Transfer, observation: Observation, report: Report): boolean {
  const isNews = !transfer.facts.undone;
  transfer.facts.undone = true;
  if (isNews) rebalance(draft, transfer, 'undone', reasonFor(report, observation));
  // That the money came back explains a "failed" after the success.
  if (transfer.settled === 0n) agreeIfNewer(draft, transfer, report);
  return isNews;
}

/** A dispute that has closed stays closed, whenever the news of its opening arrives. */
export function onDispute(draft: Draft, transfer: Transfer, { id, open }: { id: string; open: boolean }): boolean {
  const closed = transfer.facts.closedDisputes ?? [];
  if (closed.includes(id)) return false;
  if (open) draft.openCase(transfer, 'dispute', `The payer opened dispute ${id}. Answer it at the provider.`, id);
  else {
    transfer.facts.closedDisputes = [...closed, id];
    draft.closeCase(transfer, `dispute:${id}`, `Dispute ${id} has ended.`);
  }
  return true;
}
