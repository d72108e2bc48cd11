/** Each simulated balance equals the ledger's, apart from sums that are named here and counted in the report. */
import { AMPLE, moved } from '../../src/simulator/float.js';
import type { Mills, Payment } from '../../src/simulator/index.js';
import { courseOf } from '../provider.js';
import { groupBy, Tally } from '../tally.js';
import { type Books, type Dossier, type Family, membersOf } from './dossiers.js';
import { figureOf, isOpen, total } from './evidence.js';
import { type Finding, judged, lag } from './findings.js';
import type { Unknowable } from './rules.js';

const WITH_A_PERSON = 'a payment whose transfer is open, and with a person';
const FEE_NOT_STATED = 'the fee on a Wave checkout, which only a statement gives';

/** What a payment has done to the provider's balance, and how much of that the ledger cannot have. */
type Movement = { account: string; payment: Payment; amount: Mills; apart: Mills; why: string | undefined };

const owed = ({ amount, apart }: Movement): Mills => amount - apart;

/** An open transfer has posted nothing, whatever the provider has done. That includes someone else's payment. */
function paymentsWithPeople({ families }: Books, withPerson: Set<Dossier>): Set<Payment> {
  const waits = (dossier: Dossier) => withPerson.has(dossier) && isOpen(dossier.transfer);
  const of = (family: Family) => [
    ...membersOf(family).flatMap((member) => (waits(member) ? member.payments : [])),
    ...(family.root && waits(family.root) ? family.payments.filter(({ outside, parent }) => outside && !parent) : []),
  ];
  return new Set(families.flatMap(of));
}

function movementsOf(books: Books, withPerson: Set<Dossier>, unknowables: Unknowable[]): Movement[] {
  const waiting = paymentsWithPeople(books, withPerson);
  return [...books.providers].flatMap(([account, provider]) =>
    provider.payments.flatMap((payment) => {
      if (courseOf(payment).paidAt === undefined) return [];
      const fee = payment.state === 'succeeded' ? provider.float.feeOn(payment) : 0n;
      const amount = (payment.kind === 'collection' ? moved(payment) : -moved(payment)) - fee;
      const why = waiting.has(payment) ? WITH_A_PERSON : unknowables.find((one) => one.applies(payment, books))?.why;
      if (why) return { account, payment, amount, apart: amount, why };
      const isUnstated = books.settings.accounts[account]?.adapter === 'wave' && payment.kind === 'collection';
      return { account, payment, amount, apart: isUnstated ? -fee : 0n, why: isUnstated ? FEE_NOT_STATED : undefined };
    }),
  );
}

/** Each order is checked by itself as well, since two errors in one wallet could cancel out. */
function* checkPostings({ families }: Books, movements: Movement[]): Generator<Finding> {
  const owedFor = new Map(movements.map((movement) => [movement.payment, owed(movement)]));
  for (const family of families) {
    const theirs = total(family.payments.map((payment) => owedFor.get(payment) ?? 0n));
    const ours = total(membersOf(family).map(({ transfer }) => transfer.posted));
    yield judged(
      'postings differ from the provider',
      family.payments.some((payment) => owedFor.has(payment)),
    );
    if (ours === theirs) continue;
    const figures = `${figureOf(ours)} is posted, and the provider's balance moved by ${figureOf(theirs)}.`;
    yield lag('postings differ from the provider', figures, family.root?.transfer.id);
  }
}

/** A simulator has one balance for each currency, so an account's wallets in a currency are judged as their sum. */
function balancesOf({ providers, stored }: Books, movements: Movement[]) {
  const byAccount = groupBy(movements, ({ account }) => account);
  return [...providers].flatMap(([account, { float }]) => {
    const moves = groupBy(byAccount.get(account) ?? [], ({ payment }) => payment.currency.toUpperCase());
    const ledger = stored.balances.filter(({ account_id }) => account_id === account);
    const currencies = new Set([...moves.keys(), ...float.deposits.keys(), ...ledger.map(({ currency }) => currency)]);
    return [...currencies].map((currency) => {
      const wallet = ledger.find((one) => one.currency === currency);
      // Without an opening, a ledger shows only what has moved.
      const theirs = float.balance(currency) - (wallet?.has_opening ? 0n : AMPLE);
      const apart = total((moves.get(currency) ?? []).map((movement) => movement.apart));
      return { name: `${account} ${currency}`, ours: wallet?.amount ?? 0n, theirs, apart };
    });
  });
}

export function judgeWallets(books: Books, withPerson: Set<Dossier>, unknowables: Unknowable[]) {
  const movements = movementsOf(books, withPerson, unknowables);
  const findings = [...checkPostings(books, movements)];
  const setApart = new Tally(
    [WITH_A_PERSON, FEE_NOT_STATED, ...unknowables.map(({ why }) => why)].map((why) => [why, 0]),
  );
  for (const { why, apart } of movements) if (why && apart !== 0n) setApart.count(why);
  const balances = new Tally();
  for (const { name, ours, theirs, apart } of balancesOf(books, movements)) {
    const figures = `${name}: ours is ${figureOf(ours)}, and theirs ${figureOf(theirs)}, with ${figureOf(apart)} set apart.`;
    findings.push(judged('balance differs from the provider'));
    if (ours !== theirs - apart) findings.push(lag('balance differs from the provider', figures));
    else balances.count(apart === 0n ? 'with nothing set apart' : 'but for what is set apart');
  }
  return { findings, setApart, balances };
}
