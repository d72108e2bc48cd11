/** An account's own cases, which must close by themselves once the trouble is over. */
import type { Books } from './dossiers.js';
import { type Finding, judged, lag } from './findings.js';
import type { Waiver } from './rules.js';

export function* checkAccounts({ stored, providers }: Books): Generator<Finding> {
  yield judged("account's case left open", providers.size);
  for (const { key, kind, account_id, summary, transfer_id } of stored.openCases) {
    if (!transfer_id) yield lag("account's case left open", `${kind} at ${account_id}: ${summary}`, undefined, key);
  }
}

const latest = (times: Date[]): number => times.reduce((most, time) => Math.max(most, +time), 0);

/** Only an answered send shows that an outage is over. If the last one had no answer and none waits, nothing can. */
export const NOTHING_LEFT_TO_SEND: Waiver = {
  why: "an account's last send had no answer, and nothing was left to send",
  rules: ["account's case left open"],
  applies({ subject }, _, { stored }) {
    const transfers = stored.transfers.filter(({ account_id }) => subject === `provider_unavailable:${account_id}`);
    const lastSend = latest(transfers.flatMap(({ sends }) => sends));
    const lastAnswer = latest(transfers.flatMap(({ answers }) => answers));
    return lastSend > 0 && lastSend >= lastAnswer && transfers.every(({ status }) => status !== 'initiated');
  },
};
