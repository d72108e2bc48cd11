import { audit } from '../../cases/audit.js';
import { documentsOf } from '../documents.js';
import { Empty, Facts, TransferLink } from '../parts/bits.js';
import { Card, Heading, Page } from '../parts/layout.js';
import { existingTransfer } from '../read-transfers.js';
import type { Site } from '../site.js';
import { capitalised } from '../words.js';

export function documentsPage(site: Site): void {
  site.needing('documents').page('/transfers/:id/documents', async (ctx) => {
    const transfer = await existingTransfer(site.gateway, ctx.params.id);
    const documents = documentsOf(transfer);
    if (documents.length > 0) {
      const summary = `The document number of the ${documents.map(({ party }) => party).join(' and the ')}.`;
      const { name: actor } = ctx.state.session.operator;
      await audit(site.gateway, { actor, action: 'saw_documents', transferId: transfer.id, summary });
    }
    return (
      <Page title="Documents" section="Transfers">
        <Heading title="Documents" lead="The audit log records each time that someone sees them.">
          <TransferLink id={transfer.id} />
        </Heading>
        {documents.length === 0 && <Empty>This transfer has no document number.</Empty>}
        {documents.map(({ party, type, number }) => (
          <Card title={capitalised(party)}>
            <Facts facts={{ Document: type, Number: <span class="id">{number}</span> }} />
          </Card>
        ))}
      </Page>
    );
  });
}
