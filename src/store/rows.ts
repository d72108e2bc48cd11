/** A transfer as the `transfers` table holds it, with its personal data beside it. */
import { storableJson } from '../db/database.js';
import type { Keyring } from '../db/keyring.js';
import type { Mode, TransferType } from '../domain/observation.js';
import { iso } from '../domain/time.js';
import type { Status } from '../domain/transfer/status.js';
import { mainAttempt, type Origin, type Transfer, walletId } from '../domain/transfer/transfer.js';
import { STATE_TEXT } from './dictionaries.js';
import { bytea, pack, unpack } from './packing.js';
import { openPersonalData, personalDataFor } from './personal-data.js';
import { seal, searchHash, searchHashes, unsealJson } from './sealed.js';
import { TRANSFER_WORDS } from './sealed-columns.js';
import { type State, STATE_VERSION } from './state-schema.js';
import { restoreWords, stateWithoutWords, type Words, wordsOf } from './words.js';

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
  state: Buffer;
  /** Null in a row of format 1 that has not been written since. Its words are then still in its state. */
  sealed: Buffer | null;
  personal: Buffer | null;
};

/** The columns that `fromRow` needs. The table or subquery that has them must be called `transfers`. */
export const TRANSFER_COLUMNS = `transfers.id, version, app_id, type, origin, status, account_id, mode, currency, amount,
  settled, refunded, reversed, parent_id, batch_id, reference, reference_try, provider_reference, receipt, provisional,
  waiting_reason, outcome_source, created_at, updated_at, closed_at, settled_at, expires_at, state, sealed,
  ${personalDataFor('transfers.id')} as personal`;

const typedTerm = (reference: string): string => `reference ${reference}`;

/** The values to search the column `reference` for. A reference that a payer typed is stored only as a keyed hash. */
export const storedReferences = (keyring: Keyring, references: string[]): string[] => [
  ...references,
  ...searchHashes(keyring, references.map(typedTerm)).map((hash) => `typed:${hash}`),
];

/** The state as it is stored, with blanks in place of its words. */
export const unpackState = (stored: Buffer): State => JSON.parse(unpack(stored, STATE_TEXT));

/** The columns that hold or hide what may name a person. */
export function sealedColumnsOf(keyring: Keyring, transfer: Transfer) {
  const words = wordsOf(transfer);
  return {
    reference: words.typed === undefined ? transfer.reference : `typed:${searchHash(keyring, typedTerm(words.typed))}`,
    state: bytea(pack(storableJson(stateWithoutWords(transfer)), STATE_TEXT)),
    sealed: seal(keyring, TRANSFER_WORDS, transfer, storableJson(words)),
  };
}

// Both mappings name every field. V8 builds such an object many times faster than one made of spreads, and copies it faster.
export function fromRow(keyring: Keyring, row: TransferRow): Transfer {
  const state = unpackState(row.state);
  // Writing it back would drop whatever this release does not know of.
  if (state.version !== STATE_VERSION)
    throw new Error(`${row.id} was stored by a newer release. Upgrade this instance.`);
  const words = unsealJson<Words>(keyring, TRANSFER_WORDS, row, row.sealed) ?? {};
  restoreWords(state, words);
  const { phone = null, payer, paidTo, ...details } = openPersonalData(keyring, row.id, row.personal);
  return {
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
    reference: words.typed ?? row.reference,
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
    phone,
    paidTo,
    details: Object.assign(state.routing, details),
    fingerprint: state.fingerprint,
    country: state.country,
    nameMatch: state.nameMatch,
    fee: state.fee,
    nextAction: state.nextAction,
    failure: state.failure,
    facts: state.facts,
    attempts: state.attempts,
    main: state.main,
    placements: state.placements,
    incoming: state.incoming && { ...state.incoming, payer },
    disagreement: state.disagreement,
    withheldFor: state.withheldFor,
    releasedFrom: state.releasedFrom,
    restored: state.restored,
    parkedFor: state.parkedFor,
    funding: state.funding,
    funded: state.funded,
    openCases: state.openCases,
    dismissedCases: state.dismissedCases,
    told: state.told,
    reached: state.reached,
    postings: state.postings,
  } satisfies Record<keyof Transfer, unknown>;
}

const isoIfSet = (time: number | null | undefined): string | undefined =>
  time === null || time === undefined ? undefined : iso(time);

/** As JSON, for `json_populate_recordset`. A column that is left out is null. */
export function toRow(keyring: Keyring, transfer: Transfer, version: number) {
  const { currency, facts, fee, failure, openCases } = transfer;
  const { wallet, sends } = mainAttempt(transfer);
  const { reference, state, sealed } = sealedColumnsOf(keyring, transfer);
  return {
    id: transfer.id,
    version,
    app_id: transfer.appId,
    type: transfer.type,
    origin: transfer.origin,
    status: transfer.status,
    account_id: transfer.account,
    mode: transfer.mode,
    currency,
    amount: `${transfer.amount}`,
    settled: `${transfer.settled}`,
    refunded: `${transfer.refunded}`,
    reversed: `${transfer.reversed}`,
    parent_id: transfer.parentId ?? undefined,
    batch_id: transfer.batchId ?? undefined,
    reference,
    reference_try: transfer.referenceTry ?? undefined,
    provider_reference: transfer.providerReference,
    receipt: transfer.receipt,
    provisional: transfer.provisional,
    waiting_reason: transfer.waitingReason ?? undefined,
    outcome_source: transfer.outcomeSource,
    created_at: iso(transfer.createdAt),
    updated_at: iso(transfer.updatedAt),
    closed_at: isoIfSet(transfer.closedAt),
    settled_at: isoIfSet(transfer.settledAt),
    expires_at: iso(transfer.expiresAt),
    state,
    sealed,
    // The rest repeat parts of the state, which SQL cannot read.
    wallet: walletId(currency, wallet),
    moved: facts.moved,
    fee_amount: fee?.amount,
    fee_currency: fee?.currency,
    sent_at: isoIfSet(sends.firstAt),
    paid_at: isoIfSet(transfer.incoming?.paidAt),
    disputed: facts.closedDisputes !== undefined || openCases.some((key) => key.startsWith('dispute:')),
    awaits_payer: transfer.nextAction?.type === 'redirect',
    country: transfer.country,
    network: transfer.details.network,
    failure_code: failure?.code,
    failure_certainty: failure?.certainty,
  };
}
