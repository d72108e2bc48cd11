import type { Proof, RawCall } from '../adapter/contract.js';
import { fromStored, type StoredCall } from '../callbacks/reading.js';
import { NO_ACCOUNT } from '../callbacks/receive.js';
import type { Gateway } from '../runtime/gateway.js';
import { unseal } from '../store/sealed.js';
import { CALL } from '../store/sealed-columns.js';
import type { Arrival } from './inbox.js';

type Row = { id: string; proof: Proof; call: Buffer };

/** Returns a function that fetches the new callbacks which a running gateway has stored but matched to no transfer. */
export function storedCallbacks(gateway: Gateway, accountId: string): () => Promise<Arrival[]> {
  const { database, setup } = gateway;
  const since = new Date(gateway.clock());
  const seen: string[] = [];
  // A payment may be in progress, so a database error does not end the run. It carries on with status queries.
  const report = (error: unknown): Row[] => {
    gateway.report('Reading stored callbacks', error);
    return [];
  };

  // The gateway does not verify a callback to the URL of an unknown transfer, and does not store its headers. A
  // signature that fails now may therefore have been right, so it counts as unchecked.
  const verifyLate = async (call: RawCall) =>
    (await gateway.account(accountId).provider.verify(call)) === 'forged' ? 'unchecked' : 'unsigned';

  const arrival = ({ id, proof }: Row, call: StoredCall): Arrival => ({
    call: fromStored(setup.urls.publicUrl, call, undefined),
    own: call.own,
    judge: call.own ? verifyLate : async () => proof,
    // If the row stayed, the gateway would open a case for it.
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
    return rows.map((row) => arrival(row, JSON.parse(unseal(database.keyring, CALL, row, row.call))));
  };
}
