import { stringify } from 'yaml';
import type { Account } from '../../accounts/account.js';
import { HIDDEN, isSecretSetting } from '../../accounts/redactor.js';
import { describeScope, listPauses, type Scope } from '../../cases/pausing.js';
import { listCodes } from '../../codes/list.js';
import type { Route } from '../../config/schema.js';
import { Problem } from '../../domain/problem.js';
import { accountStates } from '../figures/account-states.js';
import { AccountLink, Balances, StandingBadges } from '../parts/account-card.js';
import { Ago, Facts } from '../parts/bits.js';
import { Card, Heading, Page } from '../parts/layout.js';
import { PauseAccount, PauseCorridor, Resume } from '../parts/pausing.js';
import { Table } from '../parts/table.js';
import { useMayAct } from '../parts/visit.js';
import type { Site } from '../site.js';
import { capitalised, counted } from '../words.js';

function conditionsOf({ provider: _provider, fallbacks: _fallbacks, weights: _weights, ...conditions }: Route): string {
  const given = Object.entries(conditions).flatMap(([name, value]) =>
    value === undefined ? [] : `${capitalised(name)}: ${[value].flat().join(', ')}`,
  );
  return given.join('. ') || 'Everything';
}

const Routes = ({ routes }: { routes: Route[] }) => (
  <Card title="Routes">
    <Table
      rows={routes}
      empty="No route is configured for this, so apps name the account."
      columns={{
        For: conditionsOf,
        First: ({ provider, weights }) =>
          weights
            ? Object.entries(weights)
                .map(([id, weight]) => `${id} (weight ${weight})`)
                .join(', ')
            : provider,
        Fallbacks: ({ fallbacks }) => fallbacks.join(', '),
      }}
    />
  </Card>
);

const Pauses = ({ pauses }: { pauses: (Scope & { by?: string; since?: Date })[] }) =>
  pauses.length === 0 ? null : (
    <Card title="Paused" tone="warn">
      <Table
        rows={pauses}
        empty=""
        columns={{
          What: describeScope,
          Since: ({ by, since }) =>
            since && (
              <>
                <Ago at={since} />, by {by}
              </>
            ),
          Action: (scope) => <Resume scope={scope} />,
        }}
      />
    </Card>
  );

/** Secrets are hidden both by name and by value, because an adapter can mark a setting of any name as secret. */
function settingsOf({ config, redactor }: Account): string {
  const hide = (name: unknown, value: unknown) => {
    if (isSecretSetting(String(name))) return HIDDEN;
    return typeof value === 'string' ? redactor.text(value) : value;
  };
  const { origin, pathname } = new URL(config.base_url);
  return stringify({ base_url: origin + pathname, limits: config.limits, settings: config.rawSettings }, hide);
}

/**
 * Only the role `operator` sees this. If a provider does not sign its callbacks, the URL is the secret that proves
 * them.
 */
const Settings = ({ account }: { account: Account }) =>
  useMayAct() ? (
    <Card title="Settings">
      <Facts
        facts={{
          'Callback URL':
            account.provider.callbacks === 'per_request' ? (
              'Sent with each request'
            ) : (
              <span class="id">{account.callbackUrl}</span>
            ),
        }}
      />
      <pre>{settingsOf(account)}</pre>
    </Card>
  ) : null;

export function providersPages(site: Site): void {
  const { gateway } = site;

  site.needing('read').page('/providers', async () => {
    const [states, pauses] = await Promise.all([accountStates(gateway, '24h'), listPauses(gateway.database)]);
    const whole = states.accounts.flatMap(({ account, standing }) => (standing.paused ? { account: account.id } : []));
    return (
      <Page title="Providers" section="Providers">
        <Heading title="Providers" lead="Each account, with those in trouble first." />
        <Pauses pauses={[...whole, ...pauses]} />
        <Card title="Accounts">
          <Table
            rows={states.accounts}
            columns={{ Account: AccountLink, State: StandingBadges, Balance: Balances }}
            empty="No account is configured yet."
          />
          <PauseCorridor />
        </Card>
        <Routes routes={gateway.setup.config.routes} />
      </Page>
    );
  });

  site.needing('read').page('/providers/:id', async (ctx) => {
    const [states, pauses, codes] = await Promise.all([
      accountStates(gateway, '24h'),
      listPauses(gateway.database),
      listCodes(gateway),
    ]);
    const state = states.accounts.find(({ account }) => account.id === ctx.params.id);
    if (!state) throw new Problem('not_found', 'There is no such account.');
    const { account, standing } = state;
    const { id, config, provider } = account;
    const ownCodes = codes.filter((code) => code.provider === id);
    const ownPauses = pauses.filter(
      (pause) =>
        pause.account === id || standing.pauses.some((own) => !pause.account && own.currency === pause.currency),
    );
    return (
      <Page title={id} section="Providers">
        <Heading title={id} lead={`${config.adapter.title}, in ${config.mode} mode.`}>
          <StandingBadges {...state} />
        </Heading>
        {standing.restoredTo !== undefined && (
          <p class="notice bad">
            The database was restored from a backup. Finish the recovery before you resume this account.
          </p>
        )}
        <Pauses pauses={[...(standing.paused ? [{ account: id }] : []), ...ownPauses]} />
        <Card title="State">
          <Facts
            facts={{
              Country: account.country,
              Operations: Object.keys(provider.operations).map(capitalised).join(', '),
              Balance: <Balances {...state} />,
              Transfers: <a href={`/transfers?account=${id}`}>The last seven days</a>,
              'Open cases':
                state.cases > 0 ? <a href={`/cases?account=${id}`}>{counted(state.cases, 'case')}</a> : 'None',
              'Unlisted codes':
                ownCodes.length > 0 ? <a href="/codes">{ownCodes.map(({ code }) => code).join(', ')}</a> : 'None',
            }}
          />
          <PauseAccount account={id} />
        </Card>
        <Routes
          routes={gateway.setup.config.routes.filter((route) => [route.provider, ...route.fallbacks].includes(id))}
        />
        <Settings account={account} />
      </Page>
    );
  });
}
