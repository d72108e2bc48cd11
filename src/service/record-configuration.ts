import { whoRuns } from '../cases/actor.js';
import { type Audited, audit, openAuditLog } from '../cases/audit.js';
import { changesBetween, type Snapshot, snapshotOf } from '../config/changes.js';
import { CannotOpen, type Keyring } from '../db/keyring.js';

const CONTEXT = 'the recorded configuration';

/** A snapshot that cannot be opened counts as empty, so that every setting is recorded afresh. */
function opened(keyring: Keyring, sealed: Buffer | null | undefined): Snapshot {
  try {
    return sealed ? JSON.parse(keyring.open(sealed, CONTEXT)) : {};
  } catch (error) {
    if (error instanceof CannotOpen) return {};
    throw error;
  }
}

/**
 * Writes to the audit log how the configuration differs from the one last recorded. If several instances bring the same
 * change, only the first records it. The top-level keys in `notInForce` count as unchanged.
 */
export async function recordConfiguration(
  gateway: Audited,
  occasion: 'start' | 'reload',
  notInForce: readonly string[] = [],
): Promise<void> {
  const { keyring, config } = gateway.setup;
  const waits = ([path]: [string, unknown]) => notInForce.includes(path.replace(/\..*/s, ''));
  const inForce = Object.entries(snapshotOf(config)).filter((setting) => !waits(setting));
  await openAuditLog(gateway);
  await gateway.database.transaction(async (sql) => {
    const [head] = await sql.query<{ sealed: Buffer | null }>(
      'select sealed_configuration as sealed from audit_head for update',
    );
    const before = opened(keyring, head?.sealed);
    const snapshot = Object.fromEntries([...Object.entries(before).filter(waits), ...inForce]);
    const changes = changesBetween(before, snapshot);
    if (changes.length === 0) return;
    const summary = changes.join('\n');
    await audit(gateway, { actor: whoRuns(occasion), action: 'configured', summary }, sql);
    await sql.query('update audit_head set sealed_configuration = $1', [
      keyring.seal(JSON.stringify(snapshot), CONTEXT),
    ]);
  });
}
