import { z } from 'zod';
import { type Batch, LARGEST_FILE_MB, listBatches, MOST_ROWS, operatorActor } from '../../batches/batch.js';
import { TEMPLATE } from '../../batches/files.js';
import { uploadBatch, uploadOptions } from '../../batches/upload.js';
import { invalidField } from '../../domain/problem.js';
import { read } from '../forms.js';
import { BatchBadge, BatchLink, Totals } from '../parts/batch-bits.js';
import { Ago, NextPage } from '../parts/bits.js';
import { Field, Form, Labelled, optionsOf, Select } from '../parts/form.js';
import { Card, Heading, Live, Page } from '../parts/layout.js';
import { Table } from '../parts/table.js';
import { useMaySend } from '../parts/visit.js';
import type { Site } from '../site.js';
import { count } from '../words.js';

const PAGE = 50;

const upload = uploadOptions.extend({ app: z.string('is required.') });

function Upload({ apps }: { apps: string[] }) {
  if (!useMaySend('/batches')) return null;
  const options = optionsOf(apps);
  return (
    <Card title="Upload payouts">
      <Form action="/batches" submit="Upload and check" look="primary" upload>
        <Select name="app" label="App" options={apps.length > 1 ? [['', 'Choose'], ...options] : options} required />
        <Labelled label="File" hint={`CSV or XLSX, up to ${count(MOST_ROWS)} rows and ${LARGEST_FILE_MB} MB.`}>
          <input type="file" name="file" required />
        </Labelled>
        <Field name="reference" label="Name (optional)" hint="Such as “January salaries”." />
        <Field name="currency" label="Currency (optional)" hint="For rows that state none, such as KES." />
        <Field name="country" label="Country (optional)" hint="For numbers that have no country code, such as KE." />
      </Form>
      <a href="/batch-template.csv">Download a template</a>
    </Card>
  );
}

const List = ({ batches }: { batches: Batch[] }) => (
  <Table
    rows={batches}
    empty="No batch has been uploaded yet."
    figures={['Rows', 'Total']}
    columns={{
      Batch: (batch) => (
        <div class="subject">
          <BatchLink id={batch.id}>{batch.reference}</BatchLink>
          <small>
            {`${batch.app_id}, `}
            <Ago at={batch.created_at} />
          </small>
        </div>
      ),
      Status: (batch) => <BatchBadge status={batch.status} />,
      Rows: ({ row_count }) => count(row_count),
      Total: (batch) => <Totals batch={batch} />,
    }}
  />
);

export function batchesPage(site: Site): void {
  const { gateway } = site;

  site.needing('read').page('/batches', async (ctx) => {
    const { after } = read(z.object({ after: z.string().optional() }), ctx.query);
    const { data, next } = await listBatches(gateway.database, { after, limit: PAGE });
    const waiting = after
      ? []
      : (await listBatches(gateway.database, { status: 'awaiting_approval', limit: PAGE })).data;
    return (
      <Page title="Batches" section="Batches">
        <Heading
          title="Batches"
          lead="Every row is checked first. What you upload is sent once another operator approves it."
        />
        <Live id="waiting">
          {waiting.length > 0 && (
            <Card title="Waiting for approval" tone="warn">
              <List batches={waiting} />
            </Card>
          )}
        </Live>
        <div class="columns">
          <div class="stack side">
            <Upload apps={[...gateway.setup.apps.keys()]} />
          </div>
          <Live id="batches">
            <Card title="Latest batches">
              <List batches={data} />
              {next && <NextPage label="Older batches" after={next} />}
            </Card>
          </Live>
        </div>
      </Page>
    );
  });

  site.needing('read').download('/batch-template.csv', async (ctx) => {
    ctx.attachment('payouts.csv');
    ctx.body = TEMPLATE;
  });

  site.upload('/batches', async ({ values, by }, file) => {
    const { app: appId, reference, ...defaults } = read(upload, values);
    const app = gateway.setup.apps.get(appId);
    if (!app) throw invalidField('app', 'is not in the configuration.');
    if (!file) throw invalidField('file', 'is missing or empty.');
    const { batch } = await uploadBatch(gateway, { app, reference, defaults, source: { file }, by: operatorActor(by) });
    return { text: 'Uploaded. Nothing has been sent.', goTo: `/batches/${batch.id}` };
  });
}
