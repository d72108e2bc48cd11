/** What an operator can do to a batch next. */
import type { Batch } from '../../batches/batch.js';
import type { BatchView } from '../../batches/view.js';
import { counted } from '../words.js';
import { ApprovalForm } from './approval.js';
import { totalsOf } from './batch-bits.js';
import { FoldedForm, Form, Hidden, Tick } from './form.js';
import { Card } from './layout.js';
import { useMayAct, useVisit } from './visit.js';

type Props = { batch: Batch; view: BatchView };

const termsOf = (batch: Batch) => `${counted(batch.row_count, 'payout')}, ${totalsOf(batch).join(' and ')}`;

const Cancel = ({ id, started_at }: Batch) => (
  <FoldedForm title="Cancel this batch" action={`/batches/${id}/cancel`} submit="Cancel for good" look="danger">
    <p>{started_at ? 'Rows that may have reached a provider continue. No other row is paid.' : 'No row is paid.'}</p>
  </FoldedForm>
);

function Approval({ batch, view: { warnings } }: Props) {
  const isOwn = useVisit().operator.name === batch.proposed_by;
  return (
    <Card title="Approval" tone="warn">
      <p>
        {`${batch.proposed_by ?? batch.uploaded_by} asks to send `}
        <strong>{termsOf(batch)}</strong>
        {warnings > 0 ? `, despite ${counted(warnings, 'warning')}.` : '.'}
      </p>
      {isOwn ? (
        <p class="muted">Another operator must approve it.</p>
      ) : (
        <ApprovalForm action={`/batches/${batch.id}/approve`} submit="Approve and send">
          <Hidden digest={batch.digest} />
        </ApprovalForm>
      )}
      <Cancel {...batch} />
    </Card>
  );
}

const Ready = ({ batch, view: { warnings } }: Props) => (
  <Card title="Ready">
    <p>{`${termsOf(batch)}. Nothing is sent until another operator approves it.`}</p>
    <Form action={`/batches/${batch.id}/start`} submit="Ask for approval" look="primary">
      <Hidden digest={batch.digest} />
      {warnings > 0 && (
        <Tick name="accept_warnings" label={`I have read the ${counted(warnings, 'warning')}`} required />
      )}
    </Form>
    <Cancel {...batch} />
  </Card>
);

function Running({ batch, view }: Props) {
  const { id, status } = batch;
  const mayRetry = view.failures.some(({ certainty }) => certainty !== 'unconfirmed');
  if (status === 'completed' && !mayRetry) return null;
  return (
    <Card title="Actions">
      {status === 'running' && <Form action={`/batches/${id}/pause`} submit="Pause" />}
      {status === 'paused' && <ApprovalForm action={`/batches/${id}/resume`} submit="Resume" />}
      {mayRetry && (
        <details class="fold">
          <summary>Retry what has failed</summary>
          <ApprovalForm action={`/batches/${id}/retry`} submit="Retry">
            <p>Only rows that have certainly failed go again. Make sure that nobody has paid them another way.</p>
          </ApprovalForm>
        </details>
      )}
      {status !== 'completed' && <Cancel {...batch} />}
    </Card>
  );
}

export function BatchActions(props: Props) {
  if (!useMayAct()) return null;
  switch (props.batch.status) {
    case 'ready':
      return <Ready {...props} />;
    case 'awaiting_approval':
      return <Approval {...props} />;
    case 'running':
    case 'paused':
    case 'completed':
      return <Running {...props} />;
    case 'checking':
    case 'invalid':
    case 'cancelled':
      return null;
  }
}
