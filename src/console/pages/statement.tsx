import { z } from 'zod';
import { undoImportBy } from '../../cases/undo-import.js';
import { Problem } from '../../domain/problem.js';
import { type Finding, findingsPage } from '../../statements/findings.js';
import { gapInWords } from '../../statements/gaps.js';
import { type Imported, type Summary, summaryOf } from '../../statements/import.js';
import { balanceBreakInWords } from '../../statements/posting.js';
import { BREAKS, TO_LOOK_AT, type Verdict } from '../../statements/reasons.js';
import { undoneInWords } from '../../statements/undo.js';
import { read, reasonIn, rowId, rowIdIn } from '../forms.js';
import { Badge, Facts, Tile, TransferLink } from '../parts/bits.js';
import { FoldedForm, Reason } from '../parts/form.js';
import { Card, Heading, Page } from '../parts/layout.js';
import { ProofCard } from '../parts/proof-card.js';
import { Table } from '../parts/table.js';
import type { Site } from '../site.js';
import { capitalised, count, counted, grouped, withPlainTimes } from '../words.js';

const PAGE = 100;

const query = z.object({
  id: rowId,
  verdict: z.enum(TO_LOOK_AT).optional(),
  after: z.coerce.number<string>().pipe(z.int32()).optional(),
});

export const breaksIn = (summary: Summary): number =>
  BREAKS.reduce((total, verdict) => total + summary[verdict], summary.balance_breaks?.length ?? 0);

export const periodInWords = ({ period }: Summary): string =>
  period ? withPlainTimes(`${period.from} to ${period.to}`) : 'No rows';

export const Tie = ({ summary }: { summary: Imported }) => {
  if (summary.undone) return <Badge tone="warn">Undone</Badge>;
  return summary.ties ? (
    <Badge tone="good">Ties</Badge>
  ) : (
    <Badge tone="warn">{counted(breaksIn(summary), 'break')}</Badge>
  );
};

const Side = ({ currency, amount, note }: { currency: string; amount: string; note: string }) => (
  <div class="subject">
    <span>{`${currency} ${grouped(amount)}`}</span>
    <small>{note}</small>
  </div>
);

function Findings({ verdict, findings, importId }: { verdict: Verdict; findings: Finding[]; importId: number }) {
  const last = findings.length > PAGE && findings[PAGE - 1];
  return (
    <Card title={verdict === 'at_edge' ? "At the period's edge" : capitalised(verdict)}>
      <Table
        rows={findings.slice(0, PAGE)}
        empty="There are no more."
        columns={{
          Statement: ({ statement, row }) =>
            statement && <Side {...statement} note={`Row ${row}: ${statement.id}, ${statement.state}`} />,
          Gateway: ({ gateway }) => gateway && <Side {...gateway} note={gateway.status} />,
          Why: ({ explanation }) => explanation,
          Transfer: ({ transfer_id }) => transfer_id && <TransferLink id={transfer_id} />,
        }}
      />
      {last && (
        <a class="button more" href={`/statements/${importId}?verdict=${verdict}&after=${last.cursor}`}>
          More of these
        </a>
      )}
    </Card>
  );
}

export function statementPage(site: Site): void {
  const { database } = site.gateway;
  site.needing('read_books').page('/statements/:id', async (ctx) => {
    const { id, verdict: wanted, after } = read(query, { ...ctx.query, ...ctx.params });
    const summary = await summaryOf(database, Number(id));
    if (!summary) throw new Problem('not_found', 'There is no such import, or retention has removed it.');
    const { import_id: importId, account, layout, time_zone, rows, matched, ignored } = summary;
    const shown = TO_LOOK_AT.filter(
      (verdict) => !summary.undone && summary[verdict] > 0 && verdict === (wanted ?? verdict),
    );
    const lists = await Promise.all(
      shown.map(async (verdict) => ({
        verdict,
        findings: await findingsPage(database, importId, verdict, { after, limit: PAGE + 1 }),
      })),
    );
    const setAside = Object.entries(ignored).flatMap(([why, n]) => (n > 0 ? `${capitalised(why)}: ${count(n)}` : []));
    return (
      <Page title={`Statement of ${account}`} section="Statements">
        <Heading title={`Statement of ${account}`} lead={periodInWords(summary)}>
          <Tie summary={summary} />
        </Heading>
        {summary.balance_breaks?.map((one) => (
          <p class="notice warn">{balanceBreakInWords(one)}</p>
        ))}
        {summary.gaps?.map((gap) => (
          <p class="notice warn">{withPlainTimes(gapInWords(gap))}</p>
        ))}
        <div class="tiles">
          <Tile label="Matched" value={count(matched)} />
          {BREAKS.map((verdict) => (
            <Tile label={capitalised(verdict)} value={count(summary[verdict])} tone={summary[verdict] > 0 && 'warn'} />
          ))}
        </div>
        <div class="card">
          <Facts
            facts={{
              Rows: count(rows),
              'Set aside': setAside.join(', '),
              'Read as': layout,
              "The file's time zone": time_zone,
              Cases: !summary.ties && (
                <a href={`/cases/statement_break?${new URLSearchParams({ account })}`}>See those still open</a>
              ),
            }}
          />
          {!summary.undone && (
            <FoldedForm title="Undo this import" action={`/statements/${importId}/undo`} submit="Undo" look="danger">
              <p>Its cases are closed and its postings reversed, unless another import has the same rows.</p>
              <Reason />
            </FoldedForm>
          )}
        </div>
        {summary.float?.map((proof) => (
          <ProofCard proof={proof} />
        ))}
        {lists.map((list) => (
          <Findings {...list} importId={importId} />
        ))}
      </Page>
    );
  });

  site.needing('keep_books').action('/statements/:id/undo', async ({ params, values, by }) => {
    return undoneInWords(await undoImportBy(site.gateway, Number(rowIdIn(params)), by, reasonIn(values)));
  });
}
