import { type Command, Option } from 'commander';
import { audit } from '../cases/audit.js';
import { openCasesOf } from '../cases/queue.js';
import { documentsOf } from '../console/documents.js';
import { TRANSFER_TYPES } from '../domain/observation.js';
import { STATUSES } from '../domain/transfer/status.js';
import { present } from '../domain/transfer/view.js';
import type { Gateway } from '../runtime/gateway.js';
import { type ExportFilter, exportTransfers } from '../statements/export.js';
import { readTransfer } from '../store/read.js';
import { timelineOf } from '../transfers/timeline.js';
import { printCases, shownCase } from './cases.js';
import { CommandError } from './command-error.js';
import { auditCommand, COMMAND_LINE, withGateway } from './gateway.js';
import { type JsonOptions, withJson, withPeriod } from './options.js';
import { printJson, printStream, printTable } from './output.js';
import { reporting } from './reports.js';

async function show(
  gateway: Gateway,
  id: string,
  { json, payloads }: JsonOptions & { payloads?: true },
): Promise<void> {
  const { database } = gateway;
  const stored = await readTransfer(database, id);
  if (!stored)
    throw new CommandError(`There is no transfer ${id}. The console's search also takes a phone or receipt.`);
  if (payloads && documentsOf(stored).length > 0) {
    const summary = 'The payloads, which can hold a document number.';
    await audit(gateway, { actor: COMMAND_LINE, action: 'saw_documents', transferId: id, summary });
  }
  const transfer = { ...present(stored), app: stored.appId };
  const cases = await openCasesOf(database, id);
  const timeline = (await timelineOf(database, id)).map(({ eventId, detail, ...entry }) => ({
    ...entry,
    event_id: eventId,
    detail: payloads && detail,
  }));
  if (json) return printJson({ ...transfer, cases: cases.map(shownCase), timeline });

  const asText = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value));
  printTable(
    Object.entries(transfer).flatMap(([field, value]) => (value === null ? [] : { field, value: asText(value) })),
  );
  console.log();
  printTable(
    timeline.map(({ at, kind, summary, event_id, detail }) => ({
      at: at.toISOString(),
      kind,
      what: [summary, event_id, detail && asText(detail)].filter(Boolean).join(' '),
    })),
  );
  if (cases.length === 0) return;
  console.log();
  printCases(cases);
}

async function printTransfers(gateway: Gateway, filter: ExportFilter): Promise<void> {
  const { account = 'every account', from = 'the first', to = 'now' } = filter;
  const csv = exportTransfers(gateway.database, filter);
  await auditCommand(gateway, 'exported', `The transfers of ${account}, from ${from} to ${to}.`);
  await printStream(csv);
}

export function addCommands(program: Command): void {
  const transfers = program.command('transfers').description('show and export transfers');
  withJson(transfers.command('show <id>'))
    .description('print a transfer, all that happened to it and its open cases')
    .option('--payloads', 'include the stored callbacks and provider exchanges')
    .action((id: string, options: JsonOptions) => withGateway(options, (gateway) => show(gateway, id, options)));

  withPeriod(transfers.command('export'))
    .description('print transfers as CSV, oldest first, by the time at which they were created')
    .option('--app <id>', 'only this app')
    .addOption(new Option('--type <type>', 'only this type').choices(TRANSFER_TYPES))
    .addOption(new Option('--status <status>', 'only this status').choices(STATUSES))
    .action(reporting(printTransfers));
}
