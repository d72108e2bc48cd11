import type { Proof, RawCall } from '../adapter/contract.js';
import { fromStored, type StoredCall } from '../callbacks/reading.js';
import { NO_ACCOUNT } from '../callbacks/receive.js';
import type { Gateway } from '../runtime/gateway.js';
import { unsealJson } from '../store/sealed.js';
import { CALL } from '../store/sealed-columns.js';
import type { Arrival } from './inbox.js';

type Row = { id: string; proof: Proof; call: StoredCall };

/** Gives, at each call, the callbacks that a running gateway has since stored and found no transfer for. */
export function storedCallbacks(gateway: Gateway, accountId: string): () => Promise<Arrival[]> {
  const { database, setup } = gateway;
  const since = new Date(gateway.clock());
  const seen: string[] = [];
  // Money may be on its way, so the run goes on by its queries.
  const report = (error: unknown): Row[] => {
    gateway.report('Reading stored callbacks', error);
    return [];
  };

  // The gateway does not verify a call to the URL of a transfer that it lacks, and keeps too little to do so now.
  const verifyLate = async (call: RawCall) =>
    (await gateway.account(accountId).provider.verify(call)) === 'forged' ? 'unchecked' : 'unsigned';

  const arrival = ({ id, proof, call }: Row): Arrival => ({
    call: fromStored(setup.urls.publicUrl, call, undefined),
    own: call.own,
    judge: call.own ? verifyLate : async () => proof,
    // Left there, it would become a case for an operator.
    discard: () => database.query(`delete from callbacks where id = $1 and outcome = 'unmatched'`, [id]).catch(report),
  });

  return async () => {
    const rows = await database
      .query<Row>(
        `select id, proof, call from callbacks
       where received_at >= $1 and account_id = any($2) and transfer_id is null and call is not null and id <> all($3)
       order by received_at`,
        [since, [accountId, NO_ACCOUNT], seen],
      )
      .catch(report);
    seen.push(...rows.map(({ id }) => id));
    return rows.map((row) => arrival({ ...row, call: unsealJson(database.keyring, CALL, row, row.call) }));
  };
}
