/** Opens the configuration and the database for a command, and audits what it does. */
import { destination } from 'pino';
import { adapters } from '../../providers/index.js';
import { whoRuns } from '../cases/actor.js';
import { type AuditAction, audit, openAuditLog } from '../cases/audit.js';
import { type Config, loadConfig } from '../config/load.js';
import { Gateway } from '../runtime/gateway.js';
import { createLogger } from '../runtime/log.js';
import { CommandError } from './command-error.js';
import type { ConfigOptions } from './options.js';

export const readConfig = ({ config }: ConfigOptions): Config => loadConfig(config, adapters);

/**
 * Runs a command against the gateway's database. It starts no workers, so any work that it queues is done by a running
 * gateway.
 */
export async function withGateway<Result>(
  options: ConfigOptions,
  work: (gateway: Gateway) => Promise<Result>,
): Promise<Result> {
  const gateway = await Gateway.open(readConfig(options), { log: createLogger('warn', destination(2)) });
  try {
    await openAuditLog(gateway);
    return await work(gateway);
  } finally {
    await gateway.close();
  }
}

export const COMMAND_LINE = whoRuns('command line');

export const auditCommand = (gateway: Gateway, action: AuditAction, summary: string): Promise<void> =>
  audit(gateway, { actor: COMMAND_LINE, action, summary });

/**
 * Refuses an unknown account, which would otherwise look like one with no records. It checks the database and not the
 * configuration, because an account that was removed still has records.
 */
export async function checkAccount(gateway: Gateway, id: string | undefined): Promise<void> {
  const known = (await gateway.database.query<{ id: string }>('select id from accounts order by id')).map(
    (row) => row.id,
  );
  if (id === undefined || known.includes(id)) return;
  throw new CommandError(`There is no account "${id}". Name one of: ${known.join(', ')}.`);
}
