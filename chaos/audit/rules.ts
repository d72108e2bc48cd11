/** What a play adds to the auditor. The common rules apply to its orders as well. */
import type { Payment } from '../../src/simulator/index.js';
import type { Rule } from './catalogue.js';
import type { Books, Dossier } from './dossiers.js';
import type { Finding, Violation } from './findings.js';

/** Why a transfer needs a person, and the kind of case that it must then have. */
export type Reason = { why: string; kind?: string };

/** A play's own reason for a person, with the evidence that it needs. */
export type Excuse = Reason & { applies(dossier: Dossier, books: Books): boolean };

/** Accepts a violation of one of `rules` where it is the right outcome of what the play did. The report counts each use. */
export type Waiver = {
  why: string;
  rules: Rule[];
  applies(violation: Violation, dossier: Dossier | undefined, books: Books): boolean;
};

/** A payment that moved a provider's balance, and that the ledger could learn of only from a statement. */
export type Unknowable = { why: string; applies(payment: Payment, books: Books): boolean };

export type Rules = {
  check?(books: Books): Iterable<Finding>;
  excuses?: Excuse[];
  waivers?: Waiver[];
  unknowables?: Unknowable[];
  /** Whether the play brought about this transfer, for which the app never asked, and judges its money. */
  expects?(dossier: Dossier): boolean;
  /** What shows that the play did its work. The report gives the length of each list. */
  count?(books: Books): Record<string, unknown[]>;
};
