/** Finds the attempt that an observation speaks of, within the account that it came through. */
import type { Observation, Ref } from '../observation.js';
import { hasRef, isAction, type StoredAttempt } from '../transfer/attempt.js';
import { type Draft, rootIdOf } from '../transfer/draft.js';
import { attemptAt, type Transfer } from '../transfer/transfer.js';
import type { Report, Target } from './report.js';

export type Location =
  | ({ found: 'attempt' } & Target)
  /** News of a refund of this collection, under an id that we do not know. */
  | { found: 'collection'; transfer: Transfer }
  /** The observation also names `otherId`. */
  | ({ found: 'conflict'; otherId: string } & Target)
  | { found: 'nothing' };

type Place = { transfer: Transfer; index: number };

function inFamily(draft: Draft, root: Transfer, { about, operation, parent }: Observation, account: string) {
  const among = (transfer: Transfer, wanted: (attempt: StoredAttempt) => boolean): Place[] => {
    const named = (attempt: StoredAttempt) => attempt.account === account && about.some((ref) => hasRef(attempt, ref));
    const index = transfer.attempts.findIndex((attempt) => wanted(attempt) && named(attempt));
    return index < 0 ? [] : [{ transfer, index }];
  };
  if (operation === 'capture' || operation === 'cancel') {
    const index = root.attempts.findLastIndex((attempt) => attempt.operation === operation);
    return (
      among(root, (attempt) => attempt.operation === operation)[0] ??
      (index < 0 ? undefined : { transfer: root, index })
    );
  }
  const isRefund = operation === 'refund' || parent !== undefined;
  const ofRoot = !isRefund && (operation === undefined || operation === root.type) ? among(root, () => true) : [];
  const [first] = ofRoot;
  // The id of a capture or cancel also names its payment, so news under that id is news of the payment.
  if (first) return isAction(attemptAt(root, first.index)) ? { transfer: root, index: root.main } : first;
  if (!isRefund && operation !== undefined) return undefined;
  return draft.refundsOf(root).flatMap((refund) => among(refund, () => true))[0];
}

function atOwnAddress(draft: Draft, { own }: Report, { operation, parent }: Observation): Place | undefined {
  const transfer = draft.peek(own?.transferId);
  if (!own || !transfer || (parent && operation !== 'capture' && operation !== 'cancel')) return undefined;
  const attempt = attemptAt(transfer, own.attempt);
  if (operation === undefined || operation === attempt.operation) return { transfer, index: own.attempt };
  const root = draft.peek(rootIdOf(transfer));
  return root?.type === operation ? { transfer: root, index: root.main } : undefined;
}

export function locate(draft: Draft, report: Report, observation: Observation): Location {
  const account = report.account.id;
  const ownersOf = (refs: Ref[]) => refs.flatMap((ref) => draft.ownerOf(account, ref) ?? []);
  const owners = ownersOf([...(observation.parent ?? []), ...observation.about, ...(report.lent ?? [])]);
  const own = draft.peek(report.own?.transferId);

  let place = atOwnAddress(draft, report, observation);
  if (!place) {
    const root = draft.peek(owners[0] ?? (own && observation.parent?.length === 0 ? rootIdOf(own) : undefined));
    // A reply, or a call to one request's URL, is trusted only for that transfer, its collection and their refunds.
    if (!root || (own && rootIdOf(own) !== root.id)) return { found: 'nothing' };
    place = inFamily(draft, root, observation, account);
    if (!place) {
      const mayBeRefund =
        observation.parent && root.type === 'collection' && (observation.operation ?? 'refund') === 'refund';
      return mayBeRefund ? { found: 'collection', transfer: draft.edit(root.id) } : { found: 'nothing' };
    }
  }
  const transfer = draft.edit(place.transfer.id);
  const target = { transfer, attempt: attemptAt(transfer, place.index) };
  const otherId = transfer.provisional ? undefined : owners.find((owner) => owner !== rootIdOf(transfer));
  return otherId ? { found: 'conflict', otherId, ...target } : { found: 'attempt', ...target };
}
