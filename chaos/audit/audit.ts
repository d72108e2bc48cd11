import type { Stage } from '../stage.js';
import { Tally } from '../tally.js';
import { type Books, compileBooks, type Dossier, type Family, membersOf, metFault } from './dossiers.js';
import { breach, lag, readStored, type Violation } from './evidence.js';
import { checkAnswers, checkCallbacks, checkDeliveries, checkEvents } from './messages.js';
import { checkFamily, checkMoney } from './money.js';
import { checkPeople, commonReason, REASONS } from './people.js';
import type { Rules } from './rules.js';
import { unsealer } from './unseal.js';
import { judgeWallets } from './wallets.js';

export type Verdict = {
  /** By type and final status. */
  transfers: Tally;
  byPlay: Tally;
  /** How many met a fault that was aimed at them. Crashes and outages come on top. */
  faulted: number;
  /** What the plays count of their own. */
  brought: Tally;
  /** Those that need a person, by the reason. */
  people: Tally;
  waived: Tally;
  /** The providers' balances that equal the ledger's, and the payments that were left out of that. */
  balances: Tally;
  setApart: Tally;
  violations: Violation[];
};

/** By the name of their play. */
export type Rulebook = Map<string, Rules>;

/** Starts each at zero, so that the report shows a rule that was never used. */
const tallyOf = (reasons: { why: string }[]) => new Tally(reasons.map(({ why }) => [why, 0]));

function* checkRun({ cluster, client, stalls, stored }: Books): Generator<Violation> {
  for (const output of cluster.instances.flatMap(({ crashes }) => crashes)) yield breach('instance crashed', output);
  for (const detail of client.internalErrors) yield breach('API answered 500', detail);
  for (const { detail, transferId } of stalls) yield breach('scene did not finish', detail, transferId);
  for (const { kind, account_id, summary, transfer_id } of stored.openCases) {
    if (!transfer_id) yield lag('needless case', `${kind} at ${account_id}: ${summary}`);
  }
}

function judgeTransfers(books: Books, rulebook: Rulebook) {
  const excuses = [...rulebook.values()].flatMap((rules) => rules.excuses ?? []);
  const feed = new Map(books.app.feed.map((id, place) => [id, place]));
  const [transfers, byPlay, people] = [new Tally(), new Tally(), tallyOf([...Object.values(REASONS), ...excuses])];
  const violations: Violation[] = [];
  const withPerson = new Set<Dossier>();
  const judge = (dossier: Dossier, play: string, family?: Family) => {
    const { type, status, provisional } = dossier.transfer;
    const reason =
      excuses.find((excuse) => excuse.applies(dossier, books)) ?? (family && commonReason(dossier, family, books));
    // A dashboard refund is judged with its family, since the gateway may book several as one.
    if (dossier.intent) violations.push(...checkMoney(dossier));
    // The app hears nothing of a provisional payment.
    if (!provisional || dossier.events.length > 0) violations.push(...checkEvents(dossier, feed));
    violations.push(...checkPeople(dossier, reason));
    transfers.count(`${type}, ${status}`);
    byPlay.count(play);
    if (!reason) return;
    people.count(reason.why);
    withPerson.add(dossier);
  };
  for (const family of books.families) {
    violations.push(...checkFamily(family));
    for (const dossier of membersOf(family)) judge(dossier, family.order.play, family);
  }
  for (const dossier of books.unordered) {
    const { id, type, account_id } = dossier.transfer;
    const [play] = [...rulebook].find(([, rules]) => rules.expects?.(dossier)) ?? [];
    if (play) judge(dossier, play);
    else violations.push(breach('transfer that nobody asked for', `A ${type} at ${account_id}.`, id));
  }
  return { transfers, byPlay, people, violations, withPerson };
}

function applyWaivers(findings: Violation[], books: Books, rulebook: Rulebook) {
  const waivers = [...rulebook.values()].flatMap((rules) => rules.waivers ?? []);
  const dossiers = new Map(books.families.flatMap(membersOf).map((dossier) => [dossier.transfer.id, dossier]));
  const waived = tallyOf(waivers);
  const violations = findings.filter((finding) => {
    const dossier = dossiers.get(finding.transferId ?? '');
    const waiver = waivers.find((one) => one.rules.includes(finding.rule) && one.applies(finding, dossier, books));
    if (waiver) waived.count(waiver.why);
    return !waiver;
  });
  return { waived, violations: violations.toSorted((a, b) => +a.mayMend - +b.mayMend) };
}

export const readBooks = async (stage: Stage): Promise<Books> =>
  compileBooks(stage, await readStored(stage.cluster.postgres.url, unsealer(stage.cluster.dataKey)));

/** Compares the providers' records, the database and the app's books. */
export function audit(books: Books, rulebook: Rulebook): Verdict {
  const { withPerson, ...judged } = judgeTransfers(books, rulebook);
  const unknowables = [...rulebook.values()].flatMap((rules) => rules.unknowables ?? []);
  const wallets = judgeWallets(books, withPerson, unknowables);
  const findings = [checkRun, checkDeliveries, checkAnswers, checkCallbacks].flatMap((check) => [...check(books)]);
  const brought = new Tally();
  for (const [play, rules] of rulebook) {
    findings.push(...(rules.check?.(books) ?? []));
    for (const [what, list] of Object.entries(rules.count?.(books) ?? {}))
      brought.count(`${play}: ${what}`, list.length);
  }
  const faulted = books.families.flatMap(membersOf).filter(metFault).length;
  findings.push(...judged.violations, ...wallets.violations);
  return { ...judged, ...wallets, faulted, brought, ...applyWaivers(findings, books, rulebook) };
}
