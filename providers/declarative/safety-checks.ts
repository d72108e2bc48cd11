/** Refuses a definition that fits the schema but could lose money. */
import type { TransferType } from '../../src/adapter/index.js';
import type { Condition } from './conditions.js';
import type { Place } from './mistakes.js';
import type { Reader } from './reading.js';
import type { OperationSpec, StepSpec } from './schema.js';
import { isUnpaid, type Statuses } from './statuses.js';

type Operation = {
  name: TransferType;
  spec: OperationSpec;
  statuses: Statuses;
  sends: string[];
  create: { reader: Reader };
};

const AMBIGUOUS = /unknown|ambig|indetermin|inconclusive|uncertain|in.?doubt|no.?response|unconfirmed|inconnu/i;
/** A collection that timed out was not paid, but a payout that timed out may have been. */
const TIMED_OUT = /time[d_ -]*out/i;
const OPEN =
  /pend|process|progress|queue|submit|wait|initiat|accept|creat|review|hold|retry|attente|en.?cours|^(new|open|sent)$/i;
const CLOSED = /fail|reject|declin|cancel|refus|expir|suspend|(^|[^a-z])(not|non|un)/i;

const soundsOpen = (status: string, operation: TransferType): boolean =>
  AMBIGUOUS.test(status) ||
  (operation !== 'collection' && TIMED_OUT.test(status)) ||
  (OPEN.test(status) && !CLOSED.test(status));

const insistOn = (word: string) => `write insist: { ${word}: YOUR REASON }`;

export const sendsPhone = (sends: string[]): boolean =>
  sends.some((name) => /^phone\.(e164|digits|significant|national)$/.test(name));

export function checkOperation(operation: Operation, place: Place): void {
  const { name, spec, statuses, sends, create } = operation;
  const at = place.at('create');
  statuses.checkReader(create.reader, at);
  checkStatuses(operation, place);
  if (name !== 'collection' && spec.create.resend === 'new_page') {
    at.at('resend').report(`new_page could pay a ${name} twice. Write never, or { same_ref_for: 24h }.`);
  }
  if (!sends.includes('amount') && !spec.whole_only) {
    at.report(`The request has no {{ amount }} in it. Add it${name === 'refund' ? ', or set whole_only: true' : ''}.`);
  }
  const namesPayee = sendsPhone(sends) || sends.includes('bank.account_number') || sends.includes('merchant.number');
  const sendsBank =
    sends.includes('bank.account_number') && (sends.includes('bank.code') || sends.includes('bank.name'));
  const banksDisagree = spec.banks ? !sendsBank : sends.includes('bank');
  if (banksDisagree) {
    at.report('To pay bank accounts, list them under banks, and send {{ bank.code }} and {{ bank.account_number }}.');
  }
  const takesAnyCurrency = !spec.countries && statuses.amounts.currencies.length > 1;
  if (spec.banks && takesAnyCurrency && !spec.insist.countries)
    place.report('Add countries, such as { NG: NGN }, so that a bank is paid only in its own currency.');
  if (name === 'payout' && !namesPayee && !spec.insist.recipient) {
    at.report(
      `The request does not say whom to pay. Add {{ phone.digits }} or {{ bank.account_number }}. If something else names the recipient, ${insistOn('recipient')}.`,
    );
  }
}

function checkStatuses({ name, spec, statuses }: Operation, place: Place): void {
  const at = place.at('statuses');
  if (!statuses.lists('succeeded')) at.report('Map one of their statuses to succeeded.');
  if (name !== 'collection' && statuses.lists('declined', 'authorised'))
    at.report(`declined and authorised are for collections. A ${name} that was turned down is failed.`);
  if (name !== 'collection' && statuses.lists('refunded'))
    at.report(`refunded is for collections. A ${name} that came back is reversed.`);

  const doubt = (word: string, where: Place, fix: string) => {
    if (!soundsOpen(word, name) || Object.hasOwn(spec.insist, word)) return;
    where.report(
      `"${word}" sounds as if the money may still move, and a failure invites a second payment. ${fix}. If the provider documents it as final and unpaid, ${insistOn(word)}.`,
    );
  };
  for (const [status, outcomes] of Object.entries(spec.statuses)) {
    if (outcomes.some(isUnpaid)) doubt(status, at.at(status), 'Map it to pending');
  }
  for (const key of ['refused', 'retry_later'] as const) {
    const table = spec.create[key];
    const words = typeof table === 'object' ? Object.values(table).flat() : [];
    for (const word of words.filter((one) => AMBIGUOUS.test(one) || TIMED_OUT.test(one)))
      doubt(word, place.at('create', key), 'Remove it');
  }
}

/** Refuses a condition that takes HTTP 5xx or 408 as proof that nothing was paid. The provider may have paid first. */
export function checkConditions(
  spec: StepSpec,
  place: Place,
  conditions: Record<'refused' | 'retry_later', Condition | undefined>,
): void {
  for (const key of ['refused', 'retry_later'] as const) {
    const written = spec[key] ?? {};
    const mayHold = (status: string) => conditions[key]?.holds({ http_status: BigInt(status), body: {} }) !== false;
    const listed =
      typeof written === 'string'
        ? written.match(/(?<![\w'"-])(5\d\d|408)(?![\w'"])/g)?.find(mayHold)
        : written.http_status?.find((status) => /^(5..|408)$/.test(status));
    if (listed) place.at(key).report(`HTTP ${listed} does not prove that nothing was paid. Remove it.`);
  }
}
