/** What a play adds to the auditor. The common rules apply to its orders as well. */
import type { Payment } from '../../src/simulator/index.js';
import type { Books, Dossier } from './dossiers.js';
import type { Violation } from './evidence.js';

/** Why a transfer needs a person, and the kind of case that it must then have. */
export type Reason = { why: string; kind?: string };

export type Excuse = Reason & { applies(dossier: Dossier, books: Books): boolean };

/** A finding under one of `rules` that is the right outcome of what the play did. Each use is counted in the report. */
export type Waiver = {
  why: string;
  rules: string[];
  applies(violation: Violation, dossier: Dossier | undefined, books: Books): boolean;
};

/** A payment that moved a provider's balance, and of which only a statement could tell the ledger. */
export type Unknowable = { why: string; applies(payment: Payment, books: Books): boolean };

export type Rules = {
  check?(books: Books): Iterable<Violation>;
  excuses?: Excuse[];
  waivers?: Waiver[];
  unknowables?: Unknowable[];
  /** Whether the play brought about this transfer, for which the app never asked, and judges its money. */
  expects?(dossier: Dossier): boolean;
  /** What shows that the play did its work. The report gives the length of each list. */
  count?(books: Books): Record<string, unknown[]>;
};
