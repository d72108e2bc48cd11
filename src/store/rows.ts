/** A transfer as the `transfers` table holds it, with its personal data beside it. */
import { storableJson } from '../db/database.js';
import type { Keyring } from '../db/keyring.js';
import type { Mode, TransferType } from '../domain/observation.js';
import { iso } from '../domain/time.js';
import { routingOf } from '../domain/transfer/personal-data.js';
import type { Status } from '../domain/transfer/status.js';
import {
  type IncomingPayment,
  mainAttempt,
  type Origin,
  type Transfer,
  walletId,
} from '../domain/transfer/transfer.js';
import { openPersonalData, personalDataFor } from './personal-data.js';
import { seal, searchHash, searchHashes, unseal } from './sealed.js';
import { TRANSFER_WORDS } from './sealed-columns.js';
import { type State, STATE_VERSION } from './state-schema.js';
import { splitWords, type Words, withWords } from './words.js';

export type TransferRow = {
  id: string;
  version: number;
  app_id: string;
  type: TransferType;
  origin: Origin;
  status: Status;
  account_id: string;
  mode: Mode;
  currency: string;
  amount: string;
  settled: string;
  refunded: string;
  reversed: string;
  parent_id: string | null;
  batch_id: string | null;
  reference: string | null;
  reference_try: number | null;
  provider_reference: string | null;
  receipt: string | null;
  provisional: boolean;
  waiting_reason: Transfer['waitingReason'];
  outcome_source: Transfer['outcomeSource'];
  created_at: Date;
  updated_at: Date;
  closed_at: Date | null;
  settled_at: Date | null;
  expires_at: Date;
  state: State;
  sealed: string | null;
  personal: string | null;
};

/** What `fromRow` needs, selected from `transfers` or from a part of it that goes by that name. */
export const TRANSFER_COLUMNS = `transfers.id, version, app_id, type, origin, status, account_id, mode, currency, amount,
  settled, refunded, reversed, parent_id, batch_id, reference, reference_try, provider_reference, receipt, provisional,
  waiting_reason, outcome_source, created_at, updated_at, closed_at, settled_at, expires_at, state, sealed,
  ${personalDataFor('transfers.id')} as personal`;

function withoutPayer(payment: IncomingPayment): State['incoming'] {
  const { payer: _, ...incoming } = payment;
  return incoming;
}

const stateOf = (transfer: Transfer): State => ({
  version: STATE_VERSION,
  fingerprint: transfer.fingerprint,
  routing: routingOf(transfer),
  country: transfer.country,
  nameMatch: transfer.nameMatch,
  fee: transfer.fee,
  nextAction: transfer.nextAction,
  failure: transfer.failure,
  facts: transfer.facts,
  attempts: transfer.attempts,
  main: transfer.main,
  placements: transfer.placements,
  incoming: transfer.incoming && withoutPayer(transfer.incoming),
  disagreement: transfer.disagreement,
  withheldFor: transfer.withheldFor,
  releasedFrom: transfer.releasedFrom,
  restored: transfer.restored,
  parkedFor: transfer.parkedFor,
  funding: transfer.funding,
  funded: transfer.funded,
  openCases: transfer.openCases,
  dismissedCases: transfer.dismissedCases,
  told: transfer.told,
  reached: transfer.reached,
  postings: transfer.postings,
});

const typedTerm = (reference: string): string => `reference ${reference}`;

/** What the column `reference` may have for a reference. Of one that a payer typed, it has only a keyed hash. */
export const storedReferences = (keyring: Keyring, references: string[]): string[] => [
  ...references,
  ...searchHashes(keyring, references.map(typedTerm)).map((hash) => `typed:${hash}`),
];

/** The columns that hold or hide what may name a person. */
export function sealedColumnsOf(keyring: Keyring, transfer: Transfer) {
  const { id, incoming, reference } = transfer;
  const { state, words } = splitWords(stateOf(transfer));
  const typed = (incoming && reference) ?? undefined;
  return {
    reference: typed === undefined ? reference : `typed:${searchHash(keyring, typedTerm(typed))}`,
    state,
    sealed: seal(keyring, TRANSFER_WORDS, { id }, storableJson({ ...words, typed })),
  };
}

function fromSealedColumns(keyring: Keyring, row: TransferRow) {
  const { id, sealed } = row;
  // Writing it back would drop whatever this release does not know of.
  if (row.state.version !== STATE_VERSION)
    throw new Error(`${id} was stored by a newer release. Upgrade this instance.`);
  const { typed, ...words }: Words & { typed?: string } =
    sealed === null ? { attempts: [] } : JSON.parse(unseal(keyring, TRANSFER_WORDS, { id }, sealed));
  const { version: _, routing, incoming, ...state } = withWords(row.state, words);
  const { phone = null, payer, paidTo, ...details } = openPersonalData(keyring, id, row.personal);
  return {
    ...state,
    reference: typed ?? row.reference,
    phone,
    paidTo,
    details: { ...routing, ...details },
    incoming: incoming && { ...incoming, payer },
  };
}

const isoOrNull = (time: number | null = null): string | null => (time === null ? null : iso(time));

export const fromRow = (keyring: Keyring, row: TransferRow): Transfer => ({
  id: row.id,
  appId: row.app_id,
  type: row.type,
  origin: row.origin,
  status: row.status,
  account: row.account_id,
  mode: row.mode,
  currency: row.currency,
  amount: BigInt(row.amount),
  settled: BigInt(row.settled),
  refunded: BigInt(row.refunded),
  reversed: BigInt(row.reversed),
  parentId: row.parent_id,
  batchId: row.batch_id,
  referenceTry: row.reference_try,
  providerReference: row.provider_reference,
  receipt: row.receipt,
  provisional: row.provisional,
  waitingReason: row.waiting_reason,
  outcomeSource: row.outcome_source,
  createdAt: row.created_at.getTime(),
  updatedAt: row.updated_at.getTime(),
  closedAt: row.closed_at?.getTime() ?? null,
  settledAt: row.settled_at?.getTime() ?? null,
  expiresAt: row.expires_at.getTime(),
  ...fromSealedColumns(keyring, row),
});

/** Parts of the state as plain columns, so that SQL outside the store need not reach into it. */
function projectionOf(transfer: Transfer) {
  const { currency, facts, fee, incoming, openCases, nextAction } = transfer;
  const { wallet, sends } = mainAttempt(transfer);
  return {
    wallet: walletId(currency, wallet),
    moved: facts.moved,
    fee_amount: fee?.amount,
    fee_currency: fee?.currency,
    sent_at: isoOrNull(sends.firstAt),
    paid_at: isoOrNull(incoming?.paidAt),
    disputed: facts.closedDisputes !== undefined || openCases.some((key) => key.startsWith('dispute:')),
    awaits_payer: nextAction?.type === 'redirect',
  };
}

/** As JSON, for `json_populate_recordset`. */
export const toRow = (keyring: Keyring, transfer: Transfer) => ({
  id: transfer.id,
  app_id: transfer.appId,
  type: transfer.type,
  origin: transfer.origin,
  status: transfer.status,
  account_id: transfer.account,
  mode: transfer.mode,
  currency: transfer.currency,
  amount: `${transfer.amount}`,
  settled: `${transfer.settled}`,
  refunded: `${transfer.refunded}`,
  reversed: `${transfer.reversed}`,
  parent_id: transfer.parentId,
  batch_id: transfer.batchId,
  reference_try: transfer.referenceTry,
  provider_reference: transfer.providerReference,
  receipt: transfer.receipt,
  provisional: transfer.provisional,
  waiting_reason: transfer.waitingReason,
  outcome_source: transfer.outcomeSource,
  created_at: iso(transfer.createdAt),
  updated_at: iso(transfer.updatedAt),
  closed_at: isoOrNull(transfer.closedAt),
  settled_at: isoOrNull(transfer.settledAt),
  expires_at: iso(transfer.expiresAt),
  ...projectionOf(transfer),
  ...sealedColumnsOf(keyring, transfer),
});
