/** The inputs and results of a `providers certify` run. */
import type { Proof } from '../adapter/contract.js';
import type { Money } from '../domain/money.js';
import type { Phone } from '../domain/phone.js';
import type { Details } from '../domain/request.js';

export const PAYMENTS = ['collection', 'refund', 'payout', 'decline', 'capture', 'cancel'] as const;
export type PaymentName = (typeof PAYMENTS)[number];

/** The parts of a run that can be left out. */
export const PARTS = [...PAYMENTS, 'repeat', 'callbacks', 'balance', 'recipient'] as const;
export type Part = (typeof PARTS)[number];

export type Party = Details & { phone?: Phone | undefined };

export type Terms = {
  amount: Money;
  party: Party;
  /** A number or card token that the provider's test environment declines. */
  declining?: Party | undefined;
  /** The payer's one-time code, where a test environment has a fixed one. */
  code?: string | undefined;
  /** The amount, as the user typed it to allow real payments. */
  confirmation?: string | undefined;
  skip: Part[];
  despiteIncoming: boolean;
  waitMs: number;
  callbackWaitMs: number;
  pollMs: number;
};

export type Person = {
  say(line: string): void;
  /** Undefined where nobody answers in time. */
  ask(question: string): Promise<string | undefined>;
};

type Result = 'passed' | 'failed' | 'not_tried';

/** `shown`: the provider took a repeat for the same payment. `absent`: it made a second one. */
export type Guard = 'shown' | 'absent' | 'not_shown';

export type Verdict = { result: Result; detail: string; guard?: Guard; proof?: Proof };

/** `id` names a part of the run, such as `balance`, or one check of a payment, such as `payout.repeat`. */
export type Check = Verdict & { id: string };

export const passed = (detail: string): Verdict => ({ result: 'passed', detail });
export const failed = (detail: string): Verdict => ({ result: 'failed', detail });
export const notTried = (detail: string): Verdict => ({ result: 'not_tried', detail });

/** The run cannot start, and has sent nothing. The message names the cause and the fix. */
export class CannotCertify extends Error {}
