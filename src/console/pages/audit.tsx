import { z } from 'zod';
import { type AuditFilter, actionsInAudit, auditCsv, exportAudit, readAudit } from '../../cases/audit-search.js';
import { readBounds } from '../../statements/period.js';
import { day, read, rowId } from '../forms.js';
import { NextPage, Time, TransferLink } from '../parts/bits.js';
import { anyOf, Field, Filters, Select } from '../parts/form.js';
import { Heading, Page } from '../parts/layout.js';
import { Table } from '../parts/table.js';
import type { Site } from '../site.js';
import { capitalised } from '../words.js';

const PAGE = 100;
const MOST_LINES_UNFOLDED = 5;

const words = z.string().trim().max(255, 'is too long.');
const asked = z.object({ actor: words, action: words, transfer: words, text: words, from: day, to: day }).partial();
type Asked = z.output<typeof asked>;

function filterOf({ from, to, ...rest }: Asked, zone: string): AuditFilter {
  const bounds = readBounds({ from, to }, zone);
  const [start, end] = [bounds.from, bounds.to].map((time) => (time === undefined ? undefined : new Date(time)));
  return { ...rest, from: start, before: end };
}

const AuditFilters = ({ values, actions }: { values: Asked; actions: string[] }) => (
  <Filters action="/audit">
    <Field name="actor" label="Who" value={values.actor} />
    <Select name="action" label="Action" value={values.action} options={anyOf(actions, capitalised)} />
    <Field name="text" label="Detail" value={values.text} />
    <Field name="transfer" label="Transfer id" value={values.transfer} />
    <Field name="from" kind="date" label="From" value={values.from} />
    <Field name="to" kind="date" label="To" value={values.to} />
    <button type="submit">Show</button>
    <button type="submit" formaction="/audit.csv">
      Download as CSV
    </button>
  </Filters>
);

function Detail({ summary }: { summary: string }) {
  const lines = summary.split('\n').map((line) => <div>{line}</div>);
  if (lines.length <= MOST_LINES_UNFOLDED) return <div>{lines}</div>;
  return (
    <details>
      <summary>{lines.length} lines</summary>
      {lines}
    </details>
  );
}

export function auditPage(site: Site): void {
  const { gateway } = site;
  const routes = site.needing('audit');

  routes.page('/audit', async (ctx) => {
    const { after, ...values } = read(asked.extend({ after: rowId.optional() }), ctx.query);
    const found = await readAudit(gateway.database, filterOf(values, ctx.state.session.timeZone), after, PAGE + 1);
    const actions = await actionsInAudit(gateway.database);
    const last = found.length > PAGE && found[PAGE - 1];
    return (
      <Page title="Audit log" section="Audit log">
        <Heading title="Audit log" lead="Who did what, newest first. “momogate verify” shows whether it was altered." />
        <div class="card">
          <AuditFilters values={values} actions={actions} />
          <Table
            rows={found.slice(0, PAGE)}
            empty="No entry matches."
            columns={{
              When: ({ at }) => <Time at={at} />,
              Who: ({ actor }) => <span class="unbroken">{actor}</span>,
              Action: ({ action }) => <span class="unbroken">{capitalised(action)}</span>,
              Detail: ({ summary }) => <Detail summary={summary} />,
              Transfer: ({ transferId }) => transferId && <TransferLink id={transferId} />,
            }}
          />
          {last && <NextPage label="Older entries" after={last.id} />}
        </div>
      </Page>
    );
  });

  routes.download(
    '/audit.csv',
    async (ctx) => {
      const filter = filterOf(read(asked, ctx.query), ctx.state.session.timeZone);
      ctx.body = auditCsv(await exportAudit(gateway, filter, ctx.state.session.operator.name));
      ctx.attachment('audit-log.csv');
      ctx.type = 'csv';
    },
    '/audit',
  );
}
