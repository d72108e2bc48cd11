/** The Float page's forms: one operator proposes an entry, and another approves it. */
import { z } from 'zod';
import { approveFloat, proposeFloat, rejectFloat } from '../../cases/float-entries.js';
import { type Entry, existingEntry } from '../../float/entries.js';
import { describeEntry, ENTRY_KINDS } from '../../float/entry-terms.js';
import { read, rowIdIn } from '../forms.js';
import { ApprovalForm } from '../parts/approval.js';
import { Ago, Time } from '../parts/bits.js';
import { Field, FoldedForm, Form, optionsOf, Select } from '../parts/form.js';
import { Card } from '../parts/layout.js';
import { Table } from '../parts/table.js';
import { useVisit } from '../parts/visit.js';
import type { Site } from '../site.js';
import { groupedSum } from '../words.js';

const NAMES = { top_up: 'Top-up', withdrawal: 'Withdrawal', adjustment: 'Adjustment', opening: 'Opening balance' };

const required = z.string('is required.');
const proposal = z.object({
  account: required,
  kind: z.enum(ENTRY_KINDS, 'is required.'),
  amount: required,
  currency: required,
  wallet: z.string().optional(),
  reference: required,
  at: z
    .string()
    .transform((text) => `${text.trim().replace(' ', 'T')}Z`)
    .pipe(
      z.union(
        [-1, 0].map((precision) => z.iso.datetime({ precision })),
        'must be like 2027-01-31 14:05.',
      ),
    )
    .transform((text) => new Date(text))
    .optional(),
});

function Approval({ entry }: { entry: Entry }) {
  const isOwn = useVisit().operator.name === entry.proposedBy;
  return (
    <div class="spread">
      <p>
        To record {describeEntry(entry, groupedSum)}, at <Time at={entry.at} />.{' '}
        <small>
          Proposed by {entry.proposedBy} <Ago at={entry.proposedAt} />.
        </small>
      </p>
      <div class="buttons">
        {!isOwn && <ApprovalForm action={`/float/entries/${entry.id}/approve`} submit="Approve" />}
        <Form action={`/float/entries/${entry.id}/reject`} submit={isOwn ? 'Withdraw' : 'Reject'} />
      </div>
    </div>
  );
}

export const Approvals = ({ entries }: { entries: Entry[] }) =>
  entries.length === 0 ? null : (
    <Card title="Waiting for approval" tone="warn">
      {entries.map((entry) => (
        <Approval entry={entry} />
      ))}
    </Card>
  );

export const Recorded = ({ entries, accounts }: { entries: Entry[]; accounts: string[] }) => (
  <Card title="Recorded by hand">
    <FoldedForm title="Record a top-up, withdrawal or balance" action="/float/entries" submit="Propose" look="primary">
      <p class="muted">Nothing is posted until a second operator approves.</p>
      <Select name="account" label="Account" options={optionsOf(accounts)} />
      <Select name="kind" label="Kind" options={Object.entries(NAMES)} />
      <Field
        name="amount"
        label="Amount"
        hint="For an adjustment that lowers the balance, use a minus sign."
        required
      />
      <Field name="currency" label="Currency" required />
      <Field name="wallet" label="Wallet (optional)" hint="Such as collection. By default, the one that pays out." />
      <Field
        name="reference"
        label="Reference"
        hint="Use the provider's id for it, if you can. Leave out names."
        required
      />
      <Field name="at" label="When (optional)" hint="In UTC, such as 2027-01-31 14:05. By default, now." />
    </FoldedForm>
    <Table
      rows={entries}
      empty="Nothing has been recorded by hand."
      figures={['Amount']}
      columns={{
        When: ({ at }) => <Time at={at} />,
        Wallet: ({ account, wallet }) => `${account} ${wallet}`,
        Kind: ({ kind }) => NAMES[kind],
        Amount: ({ amount, wallet }) => groupedSum(amount, wallet),
        Reference: ({ reference }) => reference,
        By: ({ proposedBy, endedBy }) => [...new Set([proposedBy, endedBy])].join(', '),
      }}
    />
  </Card>
);

export function floatEntryActions(site: Site): void {
  const { gateway } = site;

  site.action('/float/entries', async ({ values, by }) => {
    const { isNew, state } = await proposeFloat(gateway, { ...read(proposal, values), by });
    return isNew ? 'Proposed. It is posted once another operator approves.' : `That entry is already ${state}.`;
  });
  site.action('/float/entries/:id/approve', async ({ params, by, approves }) => {
    const { id, state, proposedBy } = await existingEntry(gateway.database, rowIdIn(params));
    if (state === 'proposed') await approves(proposedBy);
    await approveFloat(gateway, id, by);
    return 'Approved and posted.';
  });
  site.action('/float/entries/:id/reject', async ({ params, by }) => {
    await rejectFloat(gateway, rowIdIn(params), by);
    return 'Nothing was posted.';
  });
}
