import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { type Batch, listBatches, readBatch } from '../batches/batch.js';
import { haveChecked } from '../batches/check.js';
import { BATCH_ACTIONS, startBatch, totalInWords, trustRows } from '../batches/control.js';
import { BATCH_FILES, TEMPLATE } from '../batches/files.js';
import { storeBatch, uploadOptions } from '../batches/upload.js';
import { listRows, viewOf } from '../batches/view.js';
import { SECOND } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import { checked } from '../transfers/checked.js';
import { CommandError } from './command-error.js';
import { auditCommand, COMMAND_LINE, withGateway } from './gateway.js';
import { type JsonOptions, numberArgument, withConfig } from './options.js';
import { printJson, printStream, printTable } from './output.js';

const BY = { name: COMMAND_LINE };
const LISTED = 50;

const ACTIONS = {
  pause: 'stop sending rows until the batch is resumed',
  resume: 'continue a paused batch',
  cancel: 'cancel every row that has not been sent; this cannot be undone',
  retry: 'retry the rows that have certainly failed',
};

async function printFindings({ database }: Gateway, batch: Batch): Promise<void> {
  const { data, next } = await listRows(database, batch, { flagged: true, limit: LISTED });
  const lines = data.flatMap(({ view: { row, problems, warnings } }) =>
    [...problems, ...warnings].map((finding) => ({
      where: finding.cell ?? `row ${row}`,
      kind: problems.includes(finding) ? 'problem' : 'warning',
      message: `${finding.field ? `${finding.field}: ` : ''}${finding.message}`,
    })),
  );
  if (lines.length > 0) printTable(lines);
  if (next) console.log(`There are more: momogate batches problems ${batch.id}`);
}

async function print(gateway: Gateway, batch: Batch, { json }: JsonOptions): Promise<void> {
  const view = await viewOf(gateway.database, batch);
  if (json) return printJson(view);
  const counts = Object.entries(view.counts).flatMap(([status, count]) => (count > 0 ? `${count} ${status}` : []));
  const facts = {
    Status: `${view.status}${view.waiting_reason ? `, waiting: ${view.waiting_reason}` : ''}`,
    Rows: `${view.rows}, with ${view.problems} problem(s) and ${view.warnings} warning(s)`,
    Total: totalInWords(batch),
    Outcomes: counts.join(', '),
    Failures: view.failures.map(({ count, code, certainty }) => `${count} ${code} (${certainty})`).join(', '),
    'Not used': view.ignored_columns.join(', '),
    Skipped: view.skipped_rows.map((row) => `row ${row}`).join(', '),
    Digest: view.digest,
  };
  printTable(Object.entries(facts).flatMap(([name, value]) => (value ? { Batch: name, [view.id]: value } : [])));
  for (const { message } of view.file_warnings) console.log(`Warning: ${message}`);
  if (!batch.started_at) await printFindings(gateway, batch);
}

const upload = (
  file: string,
  { config, json, app: appId, key, ...given }: JsonOptions & { app?: string; key?: string },
) =>
  withGateway({ config }, async (gateway) => {
    const apps = [...gateway.setup.apps.values()];
    const app = apps.find(({ id }) => (appId === undefined ? apps.length === 1 : id === appId));
    if (!app) throw new CommandError(`Give --app, with one of: ${apps.map(({ id }) => id).join(', ')}.`);
    const { reference, ...defaults } = checked(uploadOptions, given);
    const { id } = await storeBatch(gateway, {
      app,
      source: { file },
      reference,
      defaults,
      idempotencyKey: key,
      by: BY,
    });
    const batch = await haveChecked(gateway, id);
    await print(gateway, batch, { config, json });
    if (batch.status === 'invalid') process.exitCode = 1;
  });

const list = ({ app, ...options }: JsonOptions & { app?: string }) =>
  withGateway(options, async ({ database }) => {
    const { data } = await listBatches(database, { appId: app, limit: LISTED });
    if (options.json) return printJson(await Promise.all(data.map((batch) => viewOf(database, batch))));
    if (data.length === 0) return console.log('There are no batches.');
    printTable(
      data.map((batch) => ({
        id: batch.id,
        app: batch.app_id,
        status: batch.status,
        rows: `${batch.row_count}`,
        total: totalInWords(batch),
        reference: batch.reference ?? '',
      })),
    );
  });

async function untilEnded({ database }: Gateway, batch: Batch): Promise<Batch> {
  while (!batch.ended_at && batch.status !== 'invalid')
    batch = await sleep(SECOND).then(() => readBatch(database, batch.id));
  return batch;
}

export function addCommands(program: Command): void {
  const batches = program.command('batches').description('check, start and follow files of payouts');
  const command = (usage: string, about: string) => withConfig(batches.command(usage)).description(about);
  /** Adds a command that acts on one batch and then prints it. */
  const showing = <Own>(
    name: string,
    about: string,
    act: (gateway: Gateway, batch: Batch, own: Own) => Promise<Batch> | Batch,
  ) =>
    command(`${name} <id>`, about)
      .option('--json', 'print JSON')
      .action((id: string, options: JsonOptions & Own) =>
        withGateway(options, async (gateway) =>
          print(gateway, await act(gateway, await readBatch(gateway.database, id), options), options),
        ),
      );

  batches
    .command('template')
    .description('print a CSV file to start from')
    .action(() => void process.stdout.write(TEMPLATE));
  command('upload <file>', 'check a CSV file or a workbook, and send nothing; exit 1 if it has problems')
    .option('--app <id>', 'the app that pays, where there are several')
    .option('--reference <text>', 'a name for the batch')
    .option('--currency <code>', 'the default for rows that give none')
    .option('--country <code>', 'the default for rows that give none')
    .option('--provider <id>', 'the default for rows that give none')
    .option('--key <text>', 'an idempotency key, so that a script can be run again')
    .option('--json', 'print JSON')
    .action(upload);
  command('list', `list the latest ${LISTED} batches`)
    .option('--app <id>', "only this app's")
    .option('--json', 'print JSON')
    .action(list);
  showing<{ wait?: true }>('show', "show a batch's status, totals and problems", (gateway, batch, { wait }) =>
    wait ? untilEnded(gateway, batch) : batch,
  ).option('--wait', 'first wait until it has ended');
  showing<{ digest: string; acceptWarnings?: true }>(
    'start',
    "start it, or ask for approval above its app's threshold",
    (gateway, { id }, own) => startBatch(gateway, id, { digest: own.digest, accept_warnings: own.acceptWarnings }, BY),
  )
    .requiredOption(
      '--digest <digest>',
      'the digest that upload or show printed, so that only the rows you checked are sent',
    )
    .option('--accept-warnings', 'start it despite its warnings');
  for (const name of ['pause', 'resume', 'cancel', 'retry'] as const)
    showing(name, ACTIONS[name], (gateway, { id }) => BATCH_ACTIONS[name](gateway, id, BY));
  showing<{ fromRow: number }>(
    'trust',
    'after a restore: allow sending from a row on, if you are sure that those rows were never sent',
    (gateway, { id }, own) => trustRows(gateway, id, own.fromRow, BY),
  ).requiredOption(
    '--from-row <line>',
    'the line in the file of the first such row',
    numberArgument("Give a row's line in the file, such as 1200."),
  );
  for (const [name, fileOf] of Object.entries(BATCH_FILES)) {
    command(`${name} <id>`, `print the ${name} as CSV`).action((id: string, options: JsonOptions) =>
      withGateway(options, async (gateway) => {
        const batch = await readBatch(gateway.database, id);
        await auditCommand(gateway, 'exported', `The ${name} of ${id}.`);
        await printStream(fileOf(gateway.database, batch));
      }),
    );
  }
}
