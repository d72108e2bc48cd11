import type { RowView } from '../../batches/view.js';
import { isCurrency, money } from '../../domain/money.js';
import { capitalised, moneyInWords } from '../words.js';
import { Badge, TONES, TransferLink } from './bits.js';
import { Table } from './table.js';

const Findings = ({ findings, tone }: { findings: RowView['problems']; tone: 'bad' | 'warn' }) => (
  <>
    {findings.map(({ cell, field, message }) => (
      <p>
        <Badge tone={tone}>{[tone === 'bad' ? 'Problem' : 'Warning', cell].filter(Boolean).join(' in ')}</Badge>
        {` ${field && /^\p{Ll}/u.test(message) ? `${capitalised(field.replace('.', ' '))} ` : ''}${message}`}
      </p>
    ))}
  </>
);

function Outcome({ status, failure, receipt, transfer_id, problems, warnings }: RowView) {
  const badge = status && (
    <Badge tone={TONES[status]}>{status === 'initiated' ? 'Not sent yet' : capitalised(status)}</Badge>
  );
  return (
    <div class="subject">
      {badge && (
        <p>
          {badge} {transfer_id && <TransferLink id={transfer_id}>{receipt ?? 'Transfer'}</TransferLink>}
        </p>
      )}
      {failure && transfer_id && <small>{failure.message}</small>}
      <Findings findings={problems} tone="bad" />
      <Findings findings={warnings} tone="warn" />
    </div>
  );
}

/** A row with a problem can hold any text, so its amount is formatted only if it is valid. */
function sumOf({ amount, currency }: RowView): string | null {
  if (amount && currency && /^\d{1,18}(\.\d{1,12})?$/.test(amount) && isCurrency(currency.toUpperCase()))
    return moneyInWords(money(amount, currency));
  return amount?.slice(0, 30) ?? null;
}

export const BatchRows = ({ rows }: { rows: RowView[] }) => (
  <Table
    rows={rows}
    empty="There are none."
    figures={['Amount']}
    columns={{
      Row: ({ row }) => <span class="unbroken">{row}</span>,
      Payee: ({ name, payee, reference }) => (
        <div class="subject">
          {name?.slice(0, 200)}
          <small>{[payee, reference].filter(Boolean).join(' · ').slice(0, 300)}</small>
        </div>
      ),
      Amount: sumOf,
      Result: (row) => <Outcome {...row} />,
    }}
  />
);
