import { PURPOSES, type Scope } from '../../cases/pausing.js';
import { ApprovalForm } from './approval.js';
import { Field, FoldedForm, Hidden, Reason, Select } from './form.js';

export const PauseAccount = ({ account }: { account: string }) => (
  <FoldedForm title="Pause this account" action="/pauses" submit="Pause" look="danger">
    <Hidden account={account} />
    <Select name="purpose" label="What to stop" options={[...Object.entries(PURPOSES), ['', 'Everything']]} />
    <p class="muted">
      New transfers go to their route's fallback, or wait if there is none. To stop the fallback too,{' '}
      <a href="/providers">pause the corridor</a>.
    </p>
    <Reason />
  </FoldedForm>
);

export const PauseCorridor = () => (
  <FoldedForm title="Pause a corridor" action="/pauses" submit="Pause" look="danger">
    <p class="muted">Its new transfers wait at every account, so none goes to a fallback. They can still expire.</p>
    <Select name="purpose" label="What to stop" options={Object.entries(PURPOSES).toReversed()} />
    <Field name="currency" label="Currency" required />
    <Reason />
  </FoldedForm>
);

export const Resume = ({ scope }: { scope: Scope }) => (
  <ApprovalForm action="/pauses/end" submit="Resume">
    <Hidden account={scope.account} purpose={scope.purpose} currency={scope.purpose && scope.currency} />
  </ApprovalForm>
);
