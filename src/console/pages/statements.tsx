import { z } from 'zod';
import { audit } from '../../cases/audit.js';
import { invalidField } from '../../domain/problem.js';
import { importStatement, type Summary } from '../../statements/import.js';
import { LARGEST_UPLOAD_MB, read } from '../forms.js';
import { Time } from '../parts/bits.js';
import { Field, Form, Labelled, optionsOf, Select } from '../parts/form.js';
import { Card, Heading, Page } from '../parts/layout.js';
import { Table } from '../parts/table.js';
import { useMay } from '../parts/visit.js';
import type { Site } from '../site.js';
import { count, counted } from '../words.js';
import { breaksIn, periodInWords, Tie } from './statement.js';

const IMPORTS_LISTED = 50;

const LISTS = { collection: ['collection', 'refund'], payout: ['payout'] } as const;

const upload = z.object({
  account: z.string('is required.'),
  only: z.enum(['collection', 'payout']).optional(),
  wallet: z.string().optional(),
  from: z.string().optional(),
  to: z.string().optional(),
});

function Upload({ accounts }: { accounts: string[] }) {
  if (!useMay('keep_books')) return null;
  return (
    <Card title="Import a statement">
      <Form action="/statements" submit="Import and match" look="primary" upload>
        <Select name="account" label="Account" options={[['', 'Choose'], ...optionsOf(accounts)]} required />
        <Labelled label="File" hint={`The provider's own CSV or XLSX export, up to ${LARGEST_UPLOAD_MB} MB.`}>
          <input type="file" name="file" required />
        </Labelled>
        <Select
          name="only"
          label="It lists"
          options={[
            ['', 'What the provider usually lists'],
            ['collection', 'Collections and their refunds only'],
            ['payout', 'Payouts only'],
          ]}
        />
        <Field
          name="wallet"
          label="Wallet (optional)"
          hint="Needed only if no transfer in the file shows its wallet."
        />
        <Field name="from" kind="date" label="From (optional)" />
        <Field
          name="to"
          kind="date"
          label="To (optional)"
          hint="Without dates, the period runs from the previous import to the file's last row."
        />
      </Form>
    </Card>
  );
}

export function statementsPage(site: Site): void {
  const { gateway } = site;

  site.needing('read_books').page('/statements', async () => {
    const imports = await gateway.database.query<{ started_at: Date; summary: Summary; undone: boolean }>(
      'select started_at, summary, undone_at is not null as undone from statement_imports where summary is not null order by id desc limit $1',
      [IMPORTS_LISTED],
    );
    return (
      <Page title="Statements" section="Statements">
        <Heading
          title="Statements"
          lead="Each difference from our books opens a case, once. A statement never moves money."
        />
        <div class="columns">
          <div class="stack side">
            <Upload accounts={[...gateway.setup.accounts.keys()]} />
          </div>
          <Card title="Latest imports">
            <Table
              rows={imports}
              empty="No statement has been imported yet."
              figures={['Rows']}
              columns={{
                Import: ({ summary }) => (
                  <a
                    class="unbroken"
                    href={`/statements/${summary.import_id}`}
                  >{`${summary.account}, no. ${summary.import_id}`}</a>
                ),
                Period: ({ summary }) => periodInWords(summary),
                Rows: ({ summary }) => count(summary.rows),
                Result: ({ summary, undone }) => <Tie summary={{ ...summary, undone }} />,
                Imported: ({ started_at }) => <Time at={started_at} />,
              }}
            />
          </Card>
        </div>
      </Page>
    );
  });

  site.needing('keep_books').upload('/statements', async ({ values, by }, file) => {
    const { only, ...request } = read(upload, values);
    if (!file) throw invalidField('file', 'is missing or empty.');
    const summary = await importStatement(gateway, { ...request, file, only: only && [...LISTS[only]] });
    const { import_id: id, account, rows, cases_opened: opened, cases_closed: closed } = summary;
    const result = `Import ${id} at ${account}: ${counted(rows, 'row')}, ${counted(breaksIn(summary), 'break')}.`;
    await audit(gateway, { actor: by, action: 'imported_statement', summary: result });
    return {
      text: `Imported. It opened ${counted(opened, 'case')} and closed ${count(closed)}.`,
      goTo: `/statements/${id}`,
    };
  });
}
