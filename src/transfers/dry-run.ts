/** What a start would do now, with nothing stored or moved. */
import { hindrance } from '../accounts/standing.js';
import type { AppConfig } from '../config/schema.js';
import { startedId } from '../domain/ids.js';
import type { NameMatch } from '../domain/names.js';
import { Problem } from '../domain/problem.js';
import { withholdIfRisky } from '../domain/sending/withholding.js';
import type { WaitingReason } from '../domain/transfer/transfer.js';
import { firstSendOf } from '../domain/work/jobs.js';
import type { Gateway } from '../runtime/gateway.js';
import { withDailyUsage } from './caps.js';
import { findHolder, matchOf } from './lookups.js';
import type { Outlet } from './outlets.js';
import { type Planned, planStart } from './planning.js';
import { rehearse } from './rehearse.js';
import type { StartRequest } from './requests.js';
import { admit, needsOf, usageOf } from './start.js';

type Prospect = { provider: string; name_match: NameMatch | null; waiting_reason: WaitingReason | null };

/** Why the transfer would be withheld or parked, if at all. Throws the refusals that depend on other transfers. */
function rehearseAdmission(gateway: Gateway, app: AppConfig, request: StartRequest, planned: Planned) {
  return withDailyUsage(gateway, usageOf(app, request), () =>
    rehearse(gateway, {
      ...needsOf(app, request, planned),
      decide(draft) {
        const transfer = admit(gateway, draft, app, planned, null);
        withholdIfRisky(draft, transfer);
        return transfer.waitingReason;
      },
    }),
  );
}

async function prospectAt(gateway: Gateway, { account, wallet }: Outlet, planned: Planned): Promise<Prospect> {
  const { name, verify_name } = planned.transfer.details;
  const held = hindrance(await gateway.gate.holds.of(account.id), firstSendOf(planned.transfer), wallet);
  const prospect = { provider: account.id, name_match: null, waiting_reason: held ?? null };
  if (!verify_name) return prospect;
  try {
    return { ...prospect, name_match: matchOf(name, await findHolder(gateway, account, planned.other, name)) };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const down = error.code === 'provider_unavailable' || error.code === 'rate_limited' ? error.code : null;
    return { ...prospect, name_match: 'unavailable', waiting_reason: held ?? down };
  }
}

export async function dryRun(gateway: Gateway, app: AppConfig, request: StartRequest) {
  const id = startedId(`dry run of ${app.id}`, gateway.randomId());
  const planned = await planStart(gateway, request, { app, id, mayCallProviders: true });
  const keptBack = await rehearseAdmission(gateway, app, request, planned);
  const prospects: Prospect[] = [];
  for (const outlet of planned.outlets) {
    prospects.push(await prospectAt(gateway, outlet, planned));
    if (prospects.at(-1)?.waiting_reason === null) break;
  }
  const prospect = prospects.find(({ waiting_reason }) => waiting_reason === null) ?? (prospects[0] as Prospect);
  return {
    ...prospect,
    network: planned.other.network ?? null,
    waiting_reason: keptBack ?? prospect.waiting_reason,
  };
}
