import { z } from 'zod';
import { type Batch, type BatchWait, readBatch } from '../../batches/batch.js';
import { BATCH_FILES } from '../../batches/files.js';
import { type BatchView, listRows, viewOf } from '../../batches/view.js';
import { read } from '../forms.js';
import { BatchActions } from '../parts/batch-actions.js';
import { BatchBadge, Totals, totalsOf } from '../parts/batch-bits.js';
import { BatchRows } from '../parts/batch-rows.js';
import { Facts, NextPage, Tile, Time } from '../parts/bits.js';
import { Card, Heading, Live, Page } from '../parts/layout.js';
import { Table } from '../parts/table.js';
import { useMay } from '../parts/visit.js';
import type { Site } from '../site.js';
import { CERTAINTY, capitalised, count, WAITING } from '../words.js';

const PAGE = 50;

const LISTS = { flagged: 'Problems and warnings', unpaid: 'Unpaid', all: 'All rows' };
type List = keyof typeof LISTS;

const query = z.object({
  show: z.enum(['flagged', 'unpaid', 'all']).optional(),
  after: z.coerce.number<string>().pipe(z.int32()).optional(),
});

const WAITS: Record<BatchWait, string> = {
  ...WAITING,
  daily_cap: "The app's daily cap is reached. The rest go out on the next UTC day.",
  needs_review: 'Each row that lacks an outcome has a case. The batch ends once those are settled.',
};

function Progress({ batch, view: { counts, rows, problems, warnings } }: { batch: Batch; view: BatchView }) {
  if (batch.status === 'checking') {
    return (
      <Card title={`Checking ${count(rows)} rows`}>
        <progress max={rows} value={batch.checked_to} aria-label="Rows checked" />
      </Card>
    );
  }
  if (!batch.started_at) {
    return (
      <div class="tiles">
        <Tile label="Rows" value={count(rows)} />
        <Tile label="Problems" value={count(problems)} tone={problems > 0 && 'bad'} />
        <Tile label="Warnings" value={count(warnings)} tone={warnings > 0 && 'warn'} />
      </div>
    );
  }
  const done = rows - counts.initiated - counts.pending;
  const unpaid = done - counts.succeeded;
  return (
    <>
      <div class="tiles">
        <Tile label="Paid" value={count(counts.succeeded)} />
        <Tile label="Unpaid" value={count(unpaid)} tone={unpaid > 0 && 'bad'} />
        <Tile label="With the provider" value={count(counts.pending)} />
        <Tile label="Not sent yet" value={count(counts.initiated)} />
      </div>
      {!batch.ended_at && <progress max={rows} value={done} aria-label="Rows that have an outcome" />}
    </>
  );
}

const Notices = ({ batch, view }: { batch: Batch; view: BatchView }) => (
  <>
    {batch.status === 'invalid' && <p class="notice bad">Correct the problems in the file, and upload it again.</p>}
    {batch.waiting_reason && <p class="notice warn">{WAITS[batch.waiting_reason]}</p>}
    {batch.restored_to && !batch.ended_at && (
      <p class="notice warn">The database was restored. A row that may have been sent in the lost time is withheld.</p>
    )}
    {!batch.started_at && view.file_warnings.map(({ message }) => <p class="notice warn">{message}</p>)}
  </>
);

const Failures = ({ failures }: BatchView) =>
  failures.length === 0 ? null : (
    <Card title="Failures by cause">
      <Table
        rows={failures}
        empty=""
        figures={['Rows']}
        columns={{
          Cause: ({ code }) => capitalised(code),
          Meaning: ({ certainty }) => CERTAINTY[certainty],
          Rows: (failure) => count(failure.count),
        }}
      />
    </Card>
  );

function About({ batch, view }: { batch: Batch; view: BatchView }) {
  const file = (name: string) => (
    <a class="button" href={`/batches/${batch.id}/${name}.csv`}>{`Download the ${name}`}</a>
  );
  return (
    <Card title="About">
      <Facts
        facts={{
          Total: totalsOf(batch).length > 0 && <Totals batch={batch} />,
          App: batch.app_id,
          'Uploaded by': batch.uploaded_by,
          Uploaded: <Time at={batch.created_at} />,
          'Approved by': batch.approved_by,
          Ended: batch.ended_at && <Time at={batch.ended_at} />,
          'Columns not used': view.ignored_columns.join(', '),
          'Rows taken for totals or notes': view.skipped_rows.join(', '),
          Id: <span class="id">{batch.id}</span>,
          Digest: <span class="id">{batch.digest}</span>,
        }}
      />
      {useMay('read_books') && (
        <div class="buttons">
          {batch.started_at && file('results')}
          {view.problems + view.warnings > 0 && file('problems')}
        </div>
      )}
    </Card>
  );
}

function listsOf({ started_at }: Batch, { problems, warnings }: BatchView): List[] {
  const flagged: List[] = problems + warnings > 0 ? ['flagged'] : [];
  return started_at ? ['all', 'unpaid', ...flagged] : [...flagged, 'all'];
}

export function batchPage(site: Site): void {
  const { database } = site.gateway;

  for (const [name, fileOf] of Object.entries(BATCH_FILES)) {
    site.needing('read_books').download(`/batches/:id/${name}.csv`, async (ctx) => {
      const batch = await readBatch(database, ctx.params.id ?? '');
      await site.auditExport(ctx, `The ${name} of ${batch.id}.`);
      ctx.attachment(`${batch.id}-${name}.csv`);
      ctx.body = fileOf(database, batch);
    });
  }

  site.needing('read').page('/batches/:id', async (ctx) => {
    const batch = await readBatch(database, ctx.params.id ?? '');
    const view = await viewOf(database, batch);
    const lists = listsOf(batch, view);
    const { show = lists[0], after } = read(query, ctx.query);
    const filter = { flagged: show === 'flagged' || undefined, unpaid: show === 'unpaid', after, limit: PAGE };
    const { data, next } = await listRows(database, batch, filter);
    const title = batch.reference ?? `Batch of ${batch.app_id}`;
    // These forms are not refreshed live, so that what an operator approves cannot change just before they click.
    const holdsStill = batch.status === 'ready' || batch.status === 'awaiting_approval';
    return (
      <Page title={title} section="Batches">
        <Live id="progress">
          <Heading title={title}>
            <BatchBadge status={batch.status} />
          </Heading>
          <Notices batch={batch} view={view} />
          <Progress batch={batch} view={view} />
        </Live>
        <div class="columns">
          <div class="stack side">
            <div id="actions" class="stack" data-live={!holdsStill || undefined}>
              <BatchActions batch={batch} view={view} />
            </div>
            <Live id="about">
              <About batch={batch} view={view} />
            </Live>
          </div>
          <Live id="rows">
            <Failures {...view} />
            <Card title="Rows">
              {lists.length > 1 && (
                <nav class="switch fitted" aria-label="Rows shown">
                  {lists.map((list) => (
                    <a href={`?show=${list}`} aria-current={list === show ? 'page' : undefined}>
                      {LISTS[list]}
                    </a>
                  ))}
                </nav>
              )}
              <BatchRows rows={data.map((row) => row.view)} />
              {next && <NextPage label="More rows" after={`${next}`} />}
            </Card>
          </Live>
        </div>
      </Page>
    );
  });
}
