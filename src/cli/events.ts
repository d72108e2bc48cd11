import type { Command } from 'commander';
import { redeliverEvent } from '../cases/interventions.js';
import type { Gateway } from '../runtime/gateway.js';
import { readTransfer } from '../store/read.js';
import { CommandError } from './command-error.js';
import { COMMAND_LINE, withGateway } from './gateway.js';
import { type JsonOptions, withJson } from './options.js';
import { printJson } from './output.js';

async function redeliver(
  gateway: Gateway,
  ids: string[],
  { json, failed = false }: JsonOptions & { failed?: boolean },
) {
  if (ids.length === 0 && !failed) throw new CommandError('Name events or transfers, or give --failed.');
  const events = await gateway.database.query<{ id: string; transfer_id: string; app_id: string }>(
    `select id, transfer_id, app_id from events
     where id = any($1) or transfer_id = any($1) or ($2 and failing_since is not null and delivered_at is null) order by n`,
    [ids, failed],
  );
  const unknown = ids.filter((id) => !events.some((event) => event.id === id || event.transfer_id === id));
  if (unknown.length > 0) throw new CommandError(`No event was found for ${unknown.join(', ')}, so none was queued.`);
  const unhooked = events.find(({ app_id }) => !gateway.setup.apps.get(app_id)?.webhook);
  if (unhooked)
    throw new CommandError(`The app ${unhooked.app_id} has no webhook. It reads ${unhooked.id} from the feed.`);

  for (const { id, transfer_id } of events) {
    const transfer = await readTransfer(gateway.database, transfer_id);
    if (transfer) await redeliverEvent(gateway, transfer, id, COMMAND_LINE);
  }
  if (json) return printJson({ queued: events.map(({ id }) => id) });
  console.log(`${events.length} event(s) queued. A running gateway sends each again, under its own id.`);
}

export function addCommands(program: Command): void {
  withJson(
    program.command('events').description('work with the events that apps receive').command('redeliver [ids...]'),
  )
    .description("send events to the app again; a transfer's id stands for all its events")
    .option('--failed', 'every event whose delivery is failing or was given up')
    .action((ids: string[], options: JsonOptions) =>
      withGateway(options, (gateway) => redeliver(gateway, ids, options)),
    );
}
