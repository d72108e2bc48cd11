/** How a simulated provider treats one payment. Where a field is left out, the provider behaves normally. */
export type Behaviour = {
  /**
   * `hang` stays pending, and `unlisted` shows a status that no document lists, until the payment is moved by hand.
   * `wrong_amount` moves a tenth. `late_success` fails and then succeeds. `reverse` succeeds and is then taken back.
   */
  outcome?: 'succeed' | 'decline' | 'hang' | 'unlisted' | 'wrong_amount' | 'late_success' | 'reverse';
  /** What becomes of the reply, after the provider has acted. `late` follows the payment's callbacks. */
  reply?: 'lost' | 'timeout' | 'html' | 'error' | 'late';
  loseCallbacks?: boolean;
  /** How many times each callback is sent, all at once. */
  copies?: number;
  delayCallbacksMs?: number;
  /** Sends the payment's callbacks last to first, with a stale "pending" where the protocol can express one. */
  reorder?: boolean;
  /** First sends a forged callback that claims the opposite of the outcome. */
  forge?: boolean;
  settleAfterMs?: number;
};

type Scenario = { phoneEnding: string; summary: string; behaviour: Behaviour };

/**
 * A payment gets a scenario from the last digits of its phone or account number. A card payment gets one from
 * `sim_<name>` in its token or e-mail address.
 */
export const SCENARIOS: Record<string, Scenario> = {
  decline: { phoneEnding: '9901', summary: 'is declined', behaviour: { outcome: 'decline' } },
  timeout: { phoneEnding: '9902', summary: 'is paid, but the request times out', behaviour: { reply: 'timeout' } },
  lost_reply: { phoneEnding: '9903', summary: 'is paid, but the connection drops', behaviour: { reply: 'lost' } },
  lost_callback: { phoneEnding: '9904', summary: 'is paid, with no callback', behaviour: { loseCallbacks: true } },
  repeated: { phoneEnding: '9905', summary: 'is paid, with each callback three times', behaviour: { copies: 3 } },
  delayed: {
    phoneEnding: '9906',
    summary: 'is paid, with callbacks ten seconds late',
    behaviour: { delayCallbacksMs: 10_000 },
  },
  reordered: {
    phoneEnding: '9907',
    summary: 'is paid, with callbacks three times and out of order',
    behaviour: { reorder: true, copies: 3 },
  },
  forged: {
    phoneEnding: '9908',
    summary: 'is declined, after a forged callback says that it was paid',
    behaviour: { outcome: 'decline', forge: true },
  },
  early: { phoneEnding: '9909', summary: 'is paid, with the callback before the reply', behaviour: { reply: 'late' } },
  wrong_amount: { phoneEnding: '9910', summary: 'is paid a tenth', behaviour: { outcome: 'wrong_amount' } },
  late_success: { phoneEnding: '9911', summary: 'fails, and is then paid', behaviour: { outcome: 'late_success' } },
  reversed: { phoneEnding: '9912', summary: 'is paid, and then taken back', behaviour: { outcome: 'reverse' } },
  stuck: { phoneEnding: '9913', summary: 'never gets an outcome', behaviour: { outcome: 'hang' } },
  unlisted: { phoneEnding: '9914', summary: 'gets a status that no table lists', behaviour: { outcome: 'unlisted' } },
};

export function behaviourFor(phone: string | undefined, hint: string | undefined): Behaviour {
  const chosen = Object.entries(SCENARIOS).find(
    ([name, { phoneEnding }]) => phone?.endsWith(phoneEnding) || hint?.includes(`sim_${name}`),
  );
  return chosen?.[1].behaviour ?? {};
}
