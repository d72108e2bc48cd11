import { banks } from './banks.js';
import { batches } from './batches.js';
import { caps } from './caps.js';
import { clockSkew } from './clock-skew.js';
import { decisions } from './decisions.js';
import { flows } from './flows.js';
import { foreignPayments } from './foreign-payments.js';
import { funding } from './funding.js';
import { lowFloat } from './low-float.js';
import { payBill } from './pay-bill.js';
import type { Planning, Play } from './play.js';
import { pruning } from './pruning.js';
import { rateLimits } from './rate-limits.js';
import { replacements } from './replacements.js';
import { restore } from './restore.js';
import { routes } from './routes.js';
import { silentConnections } from './silent-connections.js';

/** Each is called once for a seed, so what it keeps for its rules is that seed's alone. */
export const PLAYS: Record<string, (planning: Planning) => Play> = {
  flows,
  routes,
  caps,
  'rate-limits': rateLimits,
  'low-float': lowFloat,
  'pay-bill': payBill,
  replacements,
  banks,
  funding,
  batches,
  decisions,
  'foreign-payments': foreignPayments,
  'silent-connections': silentConnections,
  'clock-skew': clockSkew,
  restore,
  pruning,
};
