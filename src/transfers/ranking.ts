/** The order in which a route's accounts are tried. It is fixed at the start, before anything can have been sent. */
import type { Account } from '../accounts/account.js';
import { digest } from '../domain/ids.js';
import type { Gateway } from '../runtime/gateway.js';
import type { Destination } from './routing.js';
import { troubleAt } from './trouble.js';

/** Draws an account by weight. `seed` fixes the result, so a dry run, the start and a repeat after a restore agree. */
function draw<Option extends { account: Account }>(options: Option[], weights: Record<string, number>, seed: string) {
  const weightOf = ({ account }: Option) => (Object.hasOwn(weights, account.id) ? (weights[account.id] ?? 0) : 0);
  const total = options.reduce((sum, option) => sum + weightOf(option), 0);
  let point = Number.parseInt(digest('route', seed).slice(0, 8), 16) % total;
  const drawn = options.find((option) => (point -= weightOf(option)) < 0);
  return drawn && { drawn, reason: `it was drawn by its weight of ${weightOf(drawn)} in ${total}` };
}

/** An account in trouble goes last, and so still serves when the others cannot. The reasons are for the timeline. */
export async function rank<Option extends { account: Account }>(
  gateway: Gateway,
  { route, other }: Destination,
  options: Option[],
  seed: string,
): Promise<{ ranked: Option[]; reason: string; passedOver: string[] }> {
  if (options.length === 1)
    return { ranked: options, reason: 'no other of its accounts can carry this', passedOver: [] };
  const troubles = await Promise.all(options.map(({ account }) => troubleAt(gateway, account, other)));
  const well = options.filter((_, index) => !troubles[index]);
  const eligible = well.length > 0 ? well : options;
  const { drawn, reason = 'it comes first' } = (route?.weights && draw(eligible, route.weights, seed)) ?? {};
  return {
    ranked: [...new Set([...(drawn ? [drawn] : []), ...eligible, ...options])],
    reason,
    passedOver: options.flatMap((option, index) =>
      eligible.includes(option) ? [] : `Passed over ${option.account.id}: ${troubles[index]}.`,
    ),
  };
}
