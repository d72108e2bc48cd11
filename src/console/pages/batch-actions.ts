/** The handlers of the forms on a batch's page. */
import { z } from 'zod';
import { operatorActor, readBatch } from '../../batches/batch.js';
import { approveBatch, BATCH_ACTIONS, checkApprovable, startBatch } from '../../batches/control.js';
import { read, ticked } from '../forms.js';
import type { Site } from '../site.js';

const confirmation = z.object({ digest: z.string('is required.'), accept_warnings: ticked });

const DONE = {
  pause: 'Paused. No further row is sent.',
  resume: 'Resumed.',
  cancel: 'Cancelled. No further row is sent.',
  retry: 'The rows that had certainly failed are queued again.',
};

export function batchActions(site: Site): void {
  const { gateway } = site;
  const found = (id = '') => readBatch(gateway.database, id);

  site.action('/batches/:id/start', async ({ params, values, by }) => {
    await startBatch(gateway, (await found(params.id)).id, read(confirmation, values), operatorActor(by));
    return 'It now waits for another operator.';
  });

  site.action('/batches/:id/approve', async ({ params, values, by, approves }) => {
    const batch = await found(params.id);
    const { digest } = read(confirmation, values);
    checkApprovable(batch, digest);
    await approves(batch.proposed_by);
    await approveBatch(gateway, batch.id, digest, operatorActor(by));
    return 'Approved. Its rows are going out.';
  });

  for (const name of ['pause', 'resume', 'cancel', 'retry'] as const) {
    site.action(`/batches/:id/${name}`, async ({ params, by, approves }) => {
      const { id } = await found(params.id);
      // Both let money out, so a session alone is not enough: the operator must prove afresh who they are.
      if (name === 'retry' || name === 'resume') await approves(null);
      await BATCH_ACTIONS[name](gateway, id, operatorActor(by));
      return DONE[name];
    });
  }
}
