/**
 * Every rule of the auditor, under the name that a violation of it has. Beside each is what the report counts for it:
 * the things on which the rule could have been broken. A count of 0 means that the run did not exercise the rule.
 */
export const RULES = {
  money: {
    'paid twice': 'transfers that were paid',
    'payment without a transfer': 'payments that the gateway asked for',
    'transfer that nobody asked for': 'stored transfers',
    'credited without money': 'events that credit',
    'debited without a reversal': 'events that debit',
    'false failure': 'transfers that the app was told had failed',
    'failed while the provider still works on it': 'unpaid transfers that reached a provider',
    'late success without a case': 'failures that were paid after all',
    'wrong amount accepted': 'transfers for which another amount moved',
    'books differ from the provider': 'closed transfers',
    'wrong capture': 'holds that were captured',
    'refunds exceed their collection': 'collections with a refund',
    'sums disagree': 'collections with a refund',
    'dashboard refund not booked': 'collections with a refund from the dashboard',
    'postings differ from the provider': 'orders that moved money',
    'balance differs from the provider': 'balances',
  },
  requests: {
    'one key, two transfers': 'idempotency keys',
    'accepted transfer lost': 'starts and refunds that were accepted',
    'refused, yet stored': 'starts and refunds that were refused',
    'request never answered': 'orders',
    'good request refused': 'orders',
    'API answered 500': 'answers',
    'instance crashed': 'processes',
    'scene did not finish': 'scenes',
  },
  callbacks: {
    'acknowledged callback lost': 'callbacks that were answered 200',
    'callback stored twice': 'callbacks that were delivered more than once',
    'forged callback accepted': 'forgeries that can be told from the real thing',
    'genuine callback refused': 'genuine callbacks',
  },
  events: {
    'event not delivered': 'stored events',
    'event with a wrong signature': 'deliveries',
    'events out of order': 'transfers with several events',
    'told twice': 'transfers that the app was told had succeeded',
    'status went back': 'transfers with an event',
    "the app's books differ": 'transfers with an event',
    'one id, two events': 'deliveries that repeated an event',
    'event reworded': 'deliveries that repeated an event',
    'feed skipped or reordered an event': 'stored events',
    'feed repeated an event': 'events in the feed',
  },
  people: {
    'open, though its outcome can be learnt': 'open transfers',
    'case missing': 'transfers that must have a case',
    'needless case': 'closed transfers',
    "account's case left open": 'accounts',
  },
  flows: {
    'too few faults': 'steady loads',
    'pulled push credited twice': "rows of M-Pesa's Pull API that the gateway kept apart from their push",
  },
  routes: {
    'paid at another account': 'routed payouts that were paid',
  },
  caps: {
    'cap on one payout passed': 'payouts that asked for more',
    'daily cap passed': 'days on which payouts raced for it',
  },
  'rate-limits': {
    'rate limit passed': 'samples of the count of calls',
  },
  'low-float': {
    'funded wallet held': 'payouts from the wallet that had money',
    'queue let go at once': 'payouts that were held',
  },
  'pay-bill': {
    'push credited twice': 'confirmations that named the money of an STK push',
    'pay bill credit without money': 'pay bill payments that were booked',
    'pay bill payment credited twice': 'payments by customers',
    'pay bill payment not booked': 'payments by customers',
  },
  replacements: {
    'reference paid twice': 'replacements whose first payout was paid',
    'sent while its namesake was in doubt': 'replacements whose first payout stayed unpaid, after being in doubt',
  },
  banks: {
    'another bank account paid': 'payments to banks',
    'sent without a name check': 'payments to banks',
    'sent despite its name check': "payouts to an account that is not the payee's",
    'right name stopped': "closed payouts to the payee's account",
  },
  funding: {
    'sent before its money came': 'funded payouts',
    'sent after its money went back': 'funded payouts whose collection was reversed',
    'both paid and refunded': 'collections with a payout and a refund',
    'one collection, two payouts': 'collections for which the app asked for several payouts',
    'sent after its rival was known to be paid': 'payouts and refunds beside a payout that was paid',
    'refund never started': 'collections that were owed a refund',
  },
  batches: {
    'row paid twice': 'rows that were paid',
    'row never paid': 'rows of completed batches',
    'row sent from a stopped batch': 'rows that were unsent at a pause or cancel',
    "a batch's counts differ": 'batches that ended',
  },
  decisions: {
    'decided by one operator': 'decisions',
    'decision applied twice': 'decisions',
  },
  'clock-skew': {
    "an instance's own clock was used": 'times of transfers and events',
  },
  pruning: {
    'pruning changed what is kept': 'transfers that were pruned',
    'verify fails after pruning': 'pruned databases',
    'pruned key forgotten': 'starts that were repeated',
    'pruned reference forgotten': 'paid payouts that were asked for under a new key',
    'paid again after pruning': 'starts that were repeated',
  },
} as const;

export type Rule = { [Group in keyof typeof RULES]: keyof (typeof RULES)[Group] }[keyof typeof RULES];
