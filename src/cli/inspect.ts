import type { Command } from 'commander';
import { audit } from '../cases/audit.js';
import { openCasesOf } from '../cases/queue.js';
import { documentsOf } from '../console/documents.js';
import { present } from '../domain/transfer/view.js';
import type { Gateway } from '../runtime/gateway.js';
import { readTransfer } from '../store/read.js';
import { timelineOf } from '../transfers/timeline.js';
import { casesCommand, printCases, shownCase } from './cases.js';
import { eventsCommand } from './events.js';
import { type JsonOptions, printJson, transfersGroup, withJson } from './looking-up.js';
import { COMMAND_LINE, CommandError, printTable, withGateway } from './shared.js';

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

export function inspectCommands(program: Command): void {
  withJson(transfersGroup(program).command('show <id>'))
    .description('print a transfer, all that happened to it and its open cases')
    .option('--payloads', 'include the stored callbacks and provider exchanges')
    .action((id: string, options: JsonOptions) => withGateway(options, (gateway) => show(gateway, id, options)));
  casesCommand(program);
  eventsCommand(program);
}
