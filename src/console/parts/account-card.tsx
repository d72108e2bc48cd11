import type { ComponentChildren } from 'preact';
import { PURPOSES } from '../../cases/pausing.js';
import { type AccountState, isFailing, troubleOf } from '../figures/account-states.js';
import { type Activity, reconcilerShareOf, successRateOf, type Tally, volumeOf } from '../figures/activity.js';
import { count, counted, duration, minorInWords, moneyInWords, percent } from '../words.js';
import { Ago, Badge, Facts } from './bits.js';
import { LineChart, VolumeChart } from './charts.js';
import { Form } from './form.js';
import { useMay } from './visit.js';

const SETTLED_AS = { collection: 'Collected', payout: 'Paid out', refund: 'Refunded' };

/**
 * A few callbacks are always lost. If queries found half of ten or more outcomes, the callback URL is probably wrong.
 */
const missesCallbacks = (total: Tally) => total.outcomes >= 10 && total.byReconciler * 2 >= total.outcomes;

export function StandingBadges(state: AccountState) {
  const { account, standing, activity, stuck, cases } = state;
  const { paused, pauses, holds } = standing;
  const breaker = holds.find(({ cause }) => cause === 'provider_unavailable');
  const isFloatLow = holds.some(({ cause }) => cause === 'provider_float_low');
  const isRefused = holds.some(({ cause }) => cause === 'configuration_error');
  const emptyWallets = holds
    .flatMap(({ cause, wallet }) => (cause === 'provider_float_low' && wallet) || [])
    .join(', ');
  return (
    <span class="badges">
      {!account.config.enabled && <Badge tone="plain">Disabled</Badge>}
      {paused && <Badge tone="warn">Paused</Badge>}
      {pauses.map(({ purpose, currency }) => (
        <Badge tone="warn">{`${PURPOSES[purpose]} paused${currency && ` in ${currency}`}`}</Badge>
      ))}
      {isFloatLow && <Badge tone="bad">Float low{emptyWallets && `: ${emptyWallets}`}</Badge>}
      {isRefused && <Badge tone="bad">Settings refused</Badge>}
      {breaker && (
        <Badge tone="bad">
          Breaker opened <Ago at={breaker.since} />
        </Badge>
      )}
      {activity && isFailing(state) && <Badge tone="bad">{percent(successRateOf(activity.total))} paid</Badge>}
      {stuck && (
        <Badge tone="warn">
          Oldest open: <Ago at={stuck.oldest} />
        </Badge>
      )}
      {cases > 0 && <Badge tone="warn">{counted(cases, 'case')}</Badge>}
      {account.config.enabled && troubleOf(state) === 0 && <Badge tone="good">Ready</Badge>}
    </span>
  );
}

export function Balances({ account, balances: stored }: AccountState) {
  if (!useMay('read_books')) return <span class="muted">Not for your role</span>;
  if (!account.provider.balance) return <span class="muted">Not offered</span>;
  return (
    <div class="balance">
      <div>
        {stored?.balances.map((balance) => (
          <div>{moneyInWords(balance)}</div>
        ))}
        <small>{stored ? <Ago at={stored.at} /> : 'Not read yet'}</small>
      </div>
      <Form action={`/accounts/${account.id}/balance`} submit="Refresh" look="small" />
    </div>
  );
}

const Measure = ({ label, value, children }: { label: string; value: string; children: ComponentChildren }) => (
  <figure>
    <figcaption>
      <span class="muted">{label}</span>
      <strong>{value}</strong>
    </figcaption>
    {children}
  </figure>
);

export const AccountLink = ({ account: { id, config } }: AccountState) => (
  <>
    <a href={`/providers/${id}`}>{id}</a> <small>{`${config.adapter.name}, ${config.mode}`}</small>
  </>
);

export function AccountCard(state: AccountState & { activity: Activity }) {
  const { total, slots, settled } = state.activity;
  const sums = Object.entries(SETTLED_AS).map(([type, label]) => {
    const own = settled.filter((sum) => sum.type === type);
    return [label, own.length > 0 && own.map(({ amount, currency }) => <div>{minorInWords(amount, currency)}</div>)];
  });
  return (
    <section class="card account" aria-label={state.account.id}>
      <div class="spread">
        <h2>
          <AccountLink {...state} />
        </h2>
        <StandingBadges {...state} />
      </div>
      <div class="measures">
        <Measure label="Transfers" value={count(volumeOf(total))}>
          <VolumeChart slots={slots} />
        </Measure>
        <Measure label="Success rate" value={percent(successRateOf(total))}>
          <LineChart label="Success rate" slots={slots} valueAt={successRateOf} inWords={percent} most={1} />
        </Measure>
        <Measure label="Median to settle" value={duration(total.settleMs)}>
          <LineChart label="Median time to settle" slots={slots} valueAt={(slot) => slot.settleMs} inWords={duration} />
        </Measure>
      </div>
      <Facts
        facts={{
          ...Object.fromEntries(sums),
          'Found only by a query': percent(reconcilerShareOf(total)),
          Balance: <Balances {...state} />,
        }}
      />
      {missesCallbacks(total) && (
        <p class="notice warn">Most outcomes came without a callback. Check the callback URL at the provider.</p>
      )}
    </section>
  );
}
