import { whatDismissingMeans } from '../../cases/closing.js';
import type { Case } from '../../cases/queue.js';
import type { Transfer } from '../../domain/transfer/transfer.js';
import { FoldedForm, Reason, Tick } from './form.js';

export function CloseCase({ found, transfer }: { found: Case; transfer?: Transfer }) {
  const warning = transfer && whatDismissingMeans(transfer, found.kind);
  return (
    <FoldedForm title="Close without a change" action={`/cases/${found.id}/close`} submit="Close the case">
      {warning && <p class="notice warn">{warning}</p>}
      <Reason />
      {warning && <Tick name="acknowledged" label="I understand. Close it all the same." required />}
    </FoldedForm>
  );
}
