/** After a restore from backup, anything that looks unsent may have been sent in the time that was lost. */
import { treatAsMaybeSent, isStranded, isWithheldByRestore } from '../domain/sending/after-restore.js';
import { release } from '../domain/sending/withholding.js';
import type { Transfer } from '../domain/transfer/transfer.js';
import type { Gateway } from '../runtime/gateway.js';
import { transfersWhere } from '../store/read.js';
import { guardsOf } from '../transfers/attempts.js';

/**
 * `unguarded` are the transfers that may have been sent, and cannot be resent because no duplicate guard covers them.
 */
export type Recovery = { accounts: string[]; open: number; unsent: number; unguarded: Transfer[] };

const AT_ONCE = 500;

/** Makes a restored database safe to run on. It can be run again, to list what is still in doubt. */
export async function prepareAfterRestore(gateway: Gateway, backupAt: number): Promise<Recovery> {
  const accounts = [...gateway.setup.accounts.keys()];
  await Promise.all(accounts.map((id) => gateway.gate.holds.pause(id, backupAt)));
  // Any row of any batch may have been started or retried after the backup was made.
  await gateway.database.query('update batches set restored_to = least(restored_to, $1), trusted_from = null', [
    new Date(backupAt),
  ]);
  const prepare = ({ id }: { id: string }) =>
    gateway.writer.submit({
      ids: [id],
      decide(draft) {
        const transfer = draft.edit(id);
        const wasUnsent = treatAsMaybeSent(draft, transfer, backupAt, (attempt) => guardsOf(gateway.setup, attempt));
        return { transfer, wasUnsent, stranded: isStranded(draft, transfer) };
      },
    });

  const open = await gateway.database.query<{ id: string }>(
    `select id from transfers where status in ('initiated', 'pending', 'authorised')`,
  );
  const prepared = [];
  for (let start = 0; start < open.length; start += AT_ONCE) {
    prepared.push(...(await Promise.all(open.slice(start, start + AT_ONCE).map(prepare))));
  }
  return {
    accounts,
    open: open.length,
    unsent: prepared.filter(({ wasUnsent }) => wasUnsent).length,
    unguarded: prepared.filter(({ stranded }) => stranded).map(({ transfer }) => transfer),
  };
}

/** Yields the transfers that are withheld because of a restore. */
export async function* withheldByRestore({ database }: Gateway): AsyncGenerator<Transfer> {
  for (let after = ''; ; ) {
    const page = await transfersWhere(database, `status = 'pending' and id > $1 order by id limit ${AT_ONCE}`, [after]);
    yield* page.filter(isWithheldByRestore);
    const last = page[AT_ONCE - 1];
    if (!last) return;
    after = last.id;
  }
}

/** Releases a transfer that is withheld only because of a restore. Resolves with false for any other transfer. */
export const releaseAfterRestore = (gateway: Gateway, id: string): Promise<boolean> =>
  gateway.writer.submit({
    ids: [id],
    decide(draft) {
      const stored = draft.peek(id);
      if (!stored || !isWithheldByRestore(stored)) return false;
      draft.note(stored, 'request', 'An operator released it after the restore.');
      release(draft, draft.edit(id));
      return true;
    },
  });
