/** What a check yields: each violation that it finds, and how much it had to judge. */
import type { Rule } from './catalogue.js';

export type Violation = {
  rule: Rule;
  detail: string;
  transferId?: string | undefined;
  /** The key of the order or case, or the label of the callback that it is about. */
  subject?: string | undefined;
  /** A gateway that is merely behind looks like this too, so it counts only once the wait is over. */
  mayMend: boolean;
};

export type Finding = Violation | { rule: Rule; judged: number };

/** A violation that no wait can mend. */
export const breach = (rule: Rule, detail: string, transferId?: string, subject?: string): Violation => ({
  rule,
  detail,
  transferId,
  subject,
  mayMend: false,
});

/** A violation that may only mean that the gateway is behind. */
export const lag = (...what: Parameters<typeof breach>): Violation => ({ ...breach(...what), mayMend: true });

/** Counts the things on which the rule could have been broken, as the catalogue names them. `true` is one. */
export const judged = (rule: Rule, count: number | boolean = 1): Finding => ({ rule, judged: Number(count) });
