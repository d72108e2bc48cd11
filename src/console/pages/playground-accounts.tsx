/** The playground's simulated accounts: how each stands, and the forms that change it. */
import { Badge } from '../parts/bits.js';
import { Field, Form, optionsOf, Select } from '../parts/form.js';
import { Card, Live } from '../parts/layout.js';
import { Table } from '../parts/table.js';
import type { Playground, SimulatedState } from '../playground.js';
import type { Site } from '../site.js';

const CONDITIONS: [string, string][] = [
  ['outage', 'an outage'],
  ['throttling', 'throttling'],
  ['low_float', 'low float'],
  ['normal', 'normal service'],
];

const Conditions = ({ conditions }: SimulatedState) => (
  <span class="badges">
    {conditions.length === 0 && <Badge tone="good">normal</Badge>}
    {conditions.map((condition) => (
      <Badge tone="warn">{condition}</Badge>
    ))}
  </span>
);

export function SimulatedAccounts({ playground }: { playground: Playground }) {
  const states = playground.accounts.states();
  const account = <Select name="account" label="Account" options={optionsOf(states.map((one) => one.account))} />;
  return (
    <Card title="Simulated accounts">
      <div class="stack">
        <div class="chooser">
          <Form action="/playground/condition" submit="Set the condition">
            {account}
            <Select name="condition" label="Put it into" options={CONDITIONS} />
          </Form>
        </div>
        <div class="chooser">
          <Form action="/playground/balance" submit="Set the balance">
            {account}
            <Field name="currency" label="Currency" required />
            <Field name="amount" label="Balance" kind="amount" required />
          </Form>
        </div>
        <Live id="accounts">
          <Table
            rows={states}
            empty="This configuration has no accounts."
            columns={{
              Account: (state) => state.account,
              Simulator: (state) => state.simulator,
              Condition: (state) => <Conditions {...state} />,
              Balances: (state) => state.balances.join('; '),
            }}
          />
        </Live>
      </div>
    </Card>
  );
}

export function simulatedAccountActions(site: Site, { accounts }: Playground): void {
  site.action('/playground/condition', async ({ values: { account = '', condition = '' } }) => {
    await accounts.setCondition(account, condition, true);
    return `${account} is now in ${new Map(CONDITIONS).get(condition)}.`;
  });

  site.action('/playground/balance', async ({ values: { account = '', currency, amount } }) => {
    accounts.setBalance(account, currency, amount);
    return `The balance of ${account} is set.`;
  });
}
