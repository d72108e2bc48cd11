/** Converts a page of old transfers, and writes it to the new tables. */
import type { Knex } from 'knex';
import type { Transfer } from './format-1.js';
import { mainAttempt } from './format-1.js';
import { jobsOf } from './jobs.js';
import { payloadsOf, personalDataOf } from './personal-data.js';
import { postingsOf } from './postings.js';
import { basisChangeOf, convertState, originOf } from './state.js';
import type { Account } from './wallets.js';
import { walletId, walletsOf } from './wallets.js';

const KEPT_OF_TRANSFERS = `id, version, app_id, type, status, account_id, mode, currency, amount, settled, refunded, reversed,
  parent_id, reference, reference_try, provider_reference, receipt, provisional, waiting_reason, outcome_source,
  created_at, updated_at, closed_at, settled_at, expires_at`;
const KEPT_OF_EVENTS = `id, n, app_id, transfer_id, sequence, type, delta, created_at, position, due_at, tries, failing_since,
  last_error, delivered_at`;
const PROJECTED = 'origin, wallet, moved, fee_amount, fee_currency, sent_at, paid_at, disputed, awaits_payer';

// `offset 0` keeps each look-up on its index, where a join might read the table.
const WRITES = {
  transfers: `
    insert into new_transfers (${KEPT_OF_TRANSFERS}, ${PROJECTED}, state)
    select old.*, ${PROJECTED}, state from json_populate_recordset(null::new_transfers, ?) converted,
    lateral (select ${KEPT_OF_TRANSFERS} from old_transfers where id = converted.id offset 0) old`,
  events: `
    insert into new_events (${KEPT_OF_EVENTS}, payload)
    select old.*, payload from json_to_recordset(?) converted (transfer_id text, sequence int, payload text),
    lateral (
      select ${KEPT_OF_EVENTS} from old_events where transfer_id = converted.transfer_id and sequence = converted.sequence offset 0
    ) old`,
  jobs: 'insert into work select * from json_populate_recordset(null::work, ?)',
  people: 'insert into personal_data select * from json_populate_recordset(null::personal_data, ?)',
  postings: `
    insert into postings
    select id, account_id, wallet, currency, kind, contra, amount, transfer_id, occurred_at, now()
    from json_populate_recordset(null::postings, ?)`,
  refs: `
    update refs set refund_id = named.refund_id from json_populate_recordset(null::refs, ?) named
    where (refs.value, refs.account_id, refs.kind) = (named.value, named.account_id, named.kind)`,
  decisions: `
    update decisions set basis = changed.after from json_to_recordset(?) changed (id text, before text, after text)
    where transfer_id = changed.id and basis = changed.before and state = 'proposed'`,
};

type Part = keyof typeof WRITES;

const dateOf = (time: number | undefined) => (time === undefined ? null : new Date(time));

function convert(transfer: Transfer, accounts: Account[]): Record<Part, object[]> {
  const { id, type, currency, state } = transfer;
  const walletOf = walletsOf(transfer, accounts);
  const main = mainAttempt(state);
  const wallet = walletOf(main.operation, main);
  const postings = postingsOf(transfer, wallet);
  const row = {
    id,
    origin: originOf(transfer),
    wallet: walletId(currency, wallet),
    moved: state.ledger.moved,
    fee_amount: state.fee?.amount,
    fee_currency: state.fee?.currency,
    sent_at: dateOf(main.startedAt),
    paid_at: dateOf(state.incoming?.paidAt),
    disputed: state.ledger.closedDisputes !== undefined || state.openCases.some((key) => key.startsWith('dispute:')),
    awaits_payer: state.nextAction?.type === 'redirect',
    state: convertState(transfer, walletOf, postings.length),
  };
  return {
    transfers: [row],
    events: payloadsOf(transfer),
    jobs: jobsOf(transfer, walletOf),
    people: personalDataOf(transfer),
    postings,
    refs: (type === 'refund' ? state.attempts : []).flatMap(({ account, refs }) =>
      refs.map((ref) => ({ ...ref, account_id: account, refund_id: id })),
    ),
    decisions: basisChangeOf(transfer).map((change) => ({ id, ...change })),
  };
}

export async function copyPage(knex: Knex, page: Transfer[], accounts: Account[]): Promise<void> {
  const converted = page.map((transfer) => {
    try {
      return convert(transfer, accounts);
    } catch (cause) {
      throw new Error(`Transfer ${transfer.id} cannot be converted: ${(cause as Error).message}`, { cause });
    }
  });
  for (const part of Object.keys(WRITES) as Part[]) {
    const rows = converted.flatMap((one) => one[part]);
    if (rows.length > 0) await knex.raw(WRITES[part], [JSON.stringify(rows)]);
  }
}
