/** Compares the providers' records, the database and the app's books. */
import type { Stage } from '../stage.js';
import { Tally } from '../tally.js';
import { type Books, compileBooks, type Dossier, type Family, membersOf, metFault } from './dossiers.js';
import { readStored } from './evidence.js';
import { breach, type Finding, judged, type Violation } from './findings.js';
import { checkAnswers, checkCallbacks, checkDeliveries, checkEvents } from './messages.js';
import { checkFamily, checkMoney } from './money.js';
import { checkAccounts, NOTHING_LEFT_TO_SEND } from './outages.js';
import { checkPeople, commonReason, REASONS } from './people.js';
import type { Reason, Rules } from './rules.js';
import { unsealer } from './unseal.js';
import { judgeWallets } from './wallets.js';

export type Verdict = {
  counts: {
    /** By type and final status. */
    transfers: Tally;
    byPlay: Tally;
    /** By play, those that met a fault that was aimed at them. Crashes and outages come on top. */
    faulted: Tally;
    /** What the plays count of their own. */
    brought: Tally;
    /** By rule, how much it had to judge. */
    judged: Tally;
    /** The transfers that need a person, by the reason. */
    people: Tally;
    waived: Tally;
    /** The providers' balances that equal the ledger's, and the payments that were left out of that. */
    balances: Tally;
    setApart: Tally;
  };
  violations: Violation[];
};

/** By the name of their play. */
export type Rulebook = Map<string, Rules>;

/** A transfer, the play that brought it about, and why it needs a person if it does. */
type Subject = { dossier: Dossier; play: string | undefined; reason: Reason | undefined };

/** Starts each at zero, so that the report shows one that was never used. */
const tallyOf = (reasons: { why: string }[]) => new Tally(reasons.map(({ why }) => [why, 0]));

function fromAllPlays<Item>(rulebook: Rulebook, pick: (rules: Rules) => Item[] | undefined): Item[] {
  return [...rulebook.values()].flatMap((rules) => pick(rules) ?? []);
}

function subjectsOf(books: Books, rulebook: Rulebook): Subject[] {
  const excuses = fromAllPlays(rulebook, (rules) => rules.excuses);
  const reasonFor = (dossier: Dossier, family?: Family) =>
    excuses.find((excuse) => excuse.applies(dossier, books)) ?? (family && commonReason(dossier, family, books));
  const ordered = books.families.flatMap((family) =>
    membersOf(family).map((dossier) => ({ dossier, play: family.order.play, reason: reasonFor(dossier, family) })),
  );
  const unordered = books.unordered.map((dossier) => {
    const [play] = [...rulebook].find(([, rules]) => rules.expects?.(dossier)) ?? [];
    return { dossier, play, reason: reasonFor(dossier) };
  });
  return [...ordered, ...unordered];
}

function* checkRun({ cluster, client, scenes, stalls }: Books): Generator<Finding> {
  for (const { starts, crashes } of cluster.instances) {
    yield judged('instance crashed', starts);
    for (const output of crashes) yield breach('instance crashed', output);
  }
  yield judged('API answered 500', client.answers);
  for (const detail of client.internalErrors) yield breach('API answered 500', detail);
  yield judged('scene did not finish', scenes.total + stalls.length);
  for (const { detail, transferId } of stalls) yield breach('scene did not finish', detail, transferId);
}

function* checkTransfer({ dossier, play, reason }: Subject, feed: Map<string, number>): Generator<Finding> {
  const { id, type, account_id, provisional } = dossier.transfer;
  yield judged('transfer that nobody asked for');
  if (!play) return yield breach('transfer that nobody asked for', `A ${type} at ${account_id}.`, id);
  // A dashboard refund is judged with its family, since the gateway may book several as one.
  if (dossier.intent) yield* checkMoney(dossier);
  // The app hears nothing of a provisional payment.
  if (!provisional || dossier.events.length > 0) yield* checkEvents(dossier, feed);
  yield* checkPeople(dossier, reason);
}

function* checkAll(books: Books, rulebook: Rulebook, subjects: Subject[]): Generator<Finding> {
  for (const check of [checkRun, checkAccounts, checkDeliveries, checkAnswers, checkCallbacks]) yield* check(books);
  for (const rules of rulebook.values()) yield* rules.check?.(books) ?? [];
  for (const family of books.families) yield* checkFamily(family);
  const feed = new Map(books.app.feed.map((id, place) => [id, place]));
  for (const subject of subjects) yield* checkTransfer(subject, feed);
}

function sortOut(...sources: Iterable<Finding>[]) {
  const [counts, violations] = [new Tally(), [] as Violation[]];
  for (const source of sources) {
    for (const finding of source) {
      if ('judged' in finding) counts.count(finding.rule, finding.judged);
      else violations.push(finding);
    }
  }
  return { counts, violations };
}

function applyWaivers(found: Violation[], books: Books, rulebook: Rulebook) {
  const waivers = [NOTHING_LEFT_TO_SEND, ...fromAllPlays(rulebook, (rules) => rules.waivers)];
  const dossiers = new Map(books.families.flatMap(membersOf).map((dossier) => [dossier.transfer.id, dossier]));
  const waived = tallyOf(waivers);
  const violations = found.filter((violation) => {
    const dossier = dossiers.get(violation.transferId ?? '');
    const waiver = waivers.find((one) => one.rules.includes(violation.rule) && one.applies(violation, dossier, books));
    if (waiver) waived.count(waiver.why);
    return !waiver;
  });
  return { waived, violations: violations.toSorted((a, b) => +a.mayMend - +b.mayMend) };
}

function countTransfers(books: Books, rulebook: Rulebook, subjects: Subject[]) {
  const [transfers, byPlay, faulted, brought] = [new Tally(), new Tally(), new Tally(), new Tally()];
  const people = tallyOf([...Object.values(REASONS), ...fromAllPlays(rulebook, (rules) => rules.excuses)]);
  for (const { dossier, play, reason } of subjects) {
    if (!play) continue;
    transfers.count(`${dossier.transfer.type}, ${dossier.transfer.status}`);
    byPlay.count(play);
    if (metFault(dossier)) faulted.count(play);
    if (reason) people.count(reason.why);
  }
  for (const [play, rules] of rulebook) {
    for (const [what, list] of Object.entries(rules.count?.(books) ?? {}))
      brought.count(`${play}: ${what}`, list.length);
  }
  return { transfers, byPlay, faulted, brought, people };
}

/** Adds what was found after the audit. No waiver applies to it. */
export function addFindings(verdict: Verdict, findings: Finding[]): void {
  const { counts, violations } = sortOut(findings);
  for (const [rule, times] of counts) verdict.counts.judged.count(rule, times);
  verdict.violations.push(...violations);
}

export const readBooks = async (stage: Stage): Promise<Books> =>
  compileBooks(stage, await readStored(stage.cluster.postgres.url, unsealer(stage.cluster.dataKey)));

export function audit(books: Books, rulebook: Rulebook): Verdict {
  const subjects = subjectsOf(books, rulebook);
  const withPerson = new Set(subjects.flatMap(({ dossier, reason }) => (reason ? dossier : [])));
  const unknowables = fromAllPlays(rulebook, (rules) => rules.unknowables);
  const { findings, balances, setApart } = judgeWallets(books, withPerson, unknowables);
  const found = sortOut(checkAll(books, rulebook, subjects), findings);
  const { waived, violations } = applyWaivers(found.violations, books, rulebook);
  const counts = { ...countTransfers(books, rulebook, subjects), judged: found.counts, waived, balances, setApart };
  return { counts, violations };
}
