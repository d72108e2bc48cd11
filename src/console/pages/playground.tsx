import { z } from 'zod';
import { invalidField } from '../../domain/problem.js';
import { annotatedTimeline } from '../annotated-timeline.js';
import { read } from '../forms.js';
import { Empty, Facts, TransferLink } from '../parts/bits.js';
import { Form, Labelled, Select } from '../parts/form.js';
import { Card, Heading, Live, Page } from '../parts/layout.js';
import { Timeline } from '../parts/timeline.js';
import { TransferHeading } from '../parts/transfer-summary.js';
import { useMayAct } from '../parts/visit.js';
import type { Playground } from '../playground.js';
import { existingTransfer } from '../read-transfers.js';
import type { Site } from '../site.js';
import { minorInWords } from '../words.js';
import { SimulatedAccounts, simulatedAccountActions } from './playground-accounts.js';

const choice = z.object({ flow: z.string().optional(), scenario: z.string().optional() });

const nameOf = ({ account, flow }: Playground['flows'][number]) => `${account}: ${flow}`;

const answerToForgery = (status: number) =>
  status >= 200 && status < 300
    ? 'Nothing proves what it says, so the gateway did not act on its word.'
    : `The gateway turned it away (HTTP ${status}), and stored nothing.`;

function Chooser({ playground, flow, scenario }: z.output<typeof choice> & { playground: Playground }) {
  const scenarios = [{ name: '', summary: 'is paid, as it should be' }, ...playground.scenarios];
  if (!useMayAct()) return <Empty>Only an operator can start a transfer.</Empty>;
  return (
    <Form action="/playground" submit="Start the transfer" look="primary">
      <Labelled label="Provider and flow">
        <select name="flow">
          {playground.flows.map((one) => (
            <option selected={nameOf(one) === flow} data-plays={one.plays.join(' ')}>
              {nameOf(one)}
            </option>
          ))}
        </select>
      </Labelled>
      <Select
        name="scenario"
        label="The transfer"
        value={scenario}
        options={scenarios.map(({ name, summary }) => [name, summary])}
      />
    </Form>
  );
}

export function playgroundPages(site: Site, playground: Playground): void {
  const { gateway } = site;
  const heading = (
    <Heading title="Playground" lead="Make a simulated provider misbehave, and watch the gateway deal with it." />
  );

  site.needing('read').page('/playground', () => (
    <Page title="Playground" section="Playground">
      {heading}
      <div class="card chooser">
        <Chooser playground={playground} />
      </div>
      <SimulatedAccounts playground={playground} />
    </Page>
  ));
  simulatedAccountActions(site, playground);

  site.action('/playground', async ({ values }) => {
    const { flow, scenario } = read(choice, values);
    const chosen = playground.flows.find((one) => nameOf(one) === flow);
    if (!chosen) throw invalidField('flow', 'is not one that this sandbox has.');
    if (scenario && !chosen.plays.includes(scenario))
      throw invalidField('scenario', `cannot happen to "${chosen.flow}" at this provider. Choose another.`);
    const id = await playground.play(chosen.account, chosen.flow, scenario);
    return {
      text: 'Started. This page follows the transfer as it happens.',
      goTo: `/playground/${id}?${new URLSearchParams(values)}`,
    };
  });

  site.needing('read').page('/playground/:id', async (ctx) => {
    const transfer = await existingTransfer(gateway, ctx.params.id);
    const { id, status, settled, currency } = transfer;
    const [entries, record, forgeries] = await Promise.all([
      annotatedTimeline(gateway, transfer),
      playground.providerRecord(id),
      playground.forgeries(id),
    ]);
    return (
      <Page title="Playground" section="Playground">
        <div class="card chooser">
          <Chooser playground={playground} {...read(choice, ctx.query)} />
        </div>
        <Live id="run">
          <TransferHeading transfer={transfer} />
          <div class="columns">
            <div class="stack side">
              <Card title="The provider's own record">
                <p>{record ?? 'It has no record of this transfer.'}</p>
              </Card>
              {forgeries.length > 0 && (
                <Card title="The forgery" tone="warn">
                  {[...new Set(forgeries)].map((answer) => (
                    <p>A stranger sent a callback that says "paid". {answerToForgery(answer)}</p>
                  ))}
                </Card>
              )}
              <Card title="The gateway's books">
                <Facts facts={{ Status: status, Settled: minorInWords(settled, currency) }} />
                <TransferLink id={id}>Open the transfer</TransferLink>
              </Card>
            </div>
            <Card title="What happened">
              <Timeline entries={entries} />
            </Card>
          </div>
        </Live>
      </Page>
    );
  });
}
