/** The table of one group's cases, with a form to propose a decision for several at once. */
import type { Decision } from '../../cases/decision-store.js';
import type { Case } from '../../cases/queue.js';
import { basisOf } from '../../cases/rulings.js';
import { mainAttempt, type Transfer } from '../../domain/transfer/transfer.js';
import { mayProposeInBulk } from '../pages/bulk-decisions.js';
import { rulingInWords } from '../words.js';
import { Ago, Badge, StatusBadges, TransferLink, WithTimes } from './bits.js';
import { CloseCase } from './close-case.js';
import { Form, Hidden, Reason, RowInput, Select } from './form.js';
import { Table } from './table.js';
import { titleOf } from './transfer-table.js';
import { useMayAct } from './visit.js';

export type CaseRow = Case & { transfer: Transfer | undefined; proposal: Decision | undefined };

const OUTCOMES: [string, string][] = [
  ['', 'Choose'],
  ['paid', 'Paid, for the amount asked'],
  ['failed', "Failed, without the provider's confirmation"],
  ['confirmed', 'Failed, as the provider confirms: safe to try again'],
];

function Subject({ id, transfer }: CaseRow) {
  if (!transfer) return <>Case {id}</>;
  return (
    <div class="subject">
      <TransferLink id={transfer.id}>{titleOf(transfer)}</TransferLink>
      <StatusBadges transfer={{ ...transfer, openCases: [] }} />
    </div>
  );
}

export const Names = ({ transfer }: { transfer: Transfer | undefined }) => (
  <>
    <span class="unbroken">{transfer?.phone ?? transfer?.details.bank?.account_number}</span>
    {transfer?.reference && <small class="below">Reference {transfer.reference}</small>}
    {transfer && (
      <small class="below">
        {transfer.providerReference
          ? `Provider's id ${transfer.providerReference}`
          : `Our key ${mainAttempt(transfer).key}`}
      </small>
    )}
  </>
);

function Trouble(row: CaseRow) {
  const { transfer, proposal, summary, opened_at } = row;
  return (
    <>
      <WithTimes text={summary} />
      <small class="below">
        Opened <Ago at={opened_at} />
      </small>
      {transfer && proposal && (
        <p>
          <Badge tone="warn">Proposed</Badge> by {proposal.proposedBy}, to {rulingInWords(transfer, proposal.ruling)}.
        </p>
      )}
      {!row.transfer_id && <CloseCase found={row} />}
    </>
  );
}

const undecided = ({ transfer, proposal }: CaseRow) =>
  transfer && !proposal && mayProposeInBulk(transfer) ? transfer : undefined;

function Choice(row: CaseRow) {
  const transfer = undecided(row);
  if (!transfer) return null;
  const { id, reference } = transfer;
  return (
    <div class="pick">
      <RowInput type="checkbox" name={`pick_${id}`} label={`Decide ${reference ?? id}`} />
      <RowInput name={`receipt_${id}`} label={`Receipt of ${reference ?? id}`} hint="Receipt" />
      <Hidden {...{ [`basis_${id}`]: basisOf(transfer) }} />
    </div>
  );
}

export function CaseRows({ rows }: { rows: CaseRow[] }) {
  const hasTransfers = rows.some(({ transfer }) => transfer);
  const columns = { About: Subject, ...(hasTransfers && { For: Names }), 'What is wrong': Trouble };
  // A case without a transfer has a form of its own, and forms cannot nest.
  const mayPropose = useMayAct() && rows.some(undecided) && rows.every(({ transfer_id }) => transfer_id);
  if (!mayPropose) return <Table rows={rows} columns={columns} empty="There are no more cases in this group." />;
  return (
    <Form action="/case-groups/propose" submit="Propose for the ticked" look="primary">
      <Table rows={rows} columns={{ ...columns, Decide: Choice }} empty="" />
      <div class="narrow">
        <Select name="outcome" label="Mark the ticked as" options={OUTCOMES} required />
        <Reason />
      </div>
    </Form>
  );
}
