import { csv, MPESA_HEADER } from '../statements/files.js';

const inNairobi = (time) => new Date(+new Date(time) + 3 * 3_600_000).toISOString().slice(0, 19).replace('T', ' ');

const DETAILS = {
  payment: 'Business Payment',
  fee: 'Business Payment Charge',
  reversal: 'Pay Utility Reversal',
  top_up: 'Organization Deposit of Funds',
  withdrawal: 'Organization Withdrawal of Funds',
};

/**
 * An M-Pesa statement, newest first as the portal gives it. Each line is `{ at, receipt, kind, amount }` in whole
 * shillings, oldest first. A `hidden` line moves the balance and is left out of the file.
 */
export function statementOf(opening, lines) {
  let balance = opening;
  const rows = lines.flatMap(({ at, receipt, kind = 'payment', amount, linked = '', hidden }) => {
    balance += amount;
    const sides = amount > 0 ? [`${amount}.00`, ''] : ['', `${amount}.00`];
    const time = inNairobi(at);
    const row = [receipt, time, time, DETAILS[kind], 'Completed', ...sides, `${balance}.00`, 'true', '', '', linked];
    return hidden ? [] : [row];
  });
  return csv([MPESA_HEADER, ...rows.toReversed()]);
}
