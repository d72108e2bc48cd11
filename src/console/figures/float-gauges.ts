import type { Gauge } from 'prom-client';
import { SECOND } from '../../domain/time.js';
import { figureOf } from '../../float/figures.js';
import { isLow, type Position, readPositions } from '../../float/positions.js';
import type { Gateway } from '../../runtime/gateway.js';

type Define = (name: string, help: string, ...labels: string[]) => Gauge;

/** An unknown figure gets no sample, so that it cannot be mistaken for zero. */
export async function setFloatGauges({ database, setup, clock }: Gateway, gauge: Define): Promise<void> {
  const now = clock();
  const positions = await readPositions(database, [...setup.accounts.values()], now);
  const each = (name: string, help: string, valueOf: (position: Position) => bigint | number | undefined) => {
    const metric = gauge(`float_${name}`, help, 'account', 'wallet');
    for (const position of positions) {
      const { account, wallet } = position;
      const value = valueOf(position);
      if (value !== undefined)
        metric.set({ account, wallet }, typeof value === 'bigint' ? Number(figureOf(value, wallet)) : value);
    }
  };
  each('balance', 'Our ledger, in major units.', (one) => (one.hasOpening ? one.ledger : undefined));
  each('provider_balance', 'What the provider last reported.', (one) => one.reading?.balance);
  each('provider_balance_age_seconds', 'Age of that report.', ({ reading }) => reading && (now - reading.at) / SECOND);
  each('in_flight', 'Payouts and refunds that are with the provider.', (one) => one.inFlight);
  each('queued', 'Payouts and refunds that are not sent yet.', (one) => one.queued);
  each('available', 'The estimated balance, less what is in flight and queued.', (one) => one.available);
  each('seconds_left', 'How long that lasts at the usual rate.', ({ available, timeLeftMs }) =>
    available === undefined ? undefined : (timeLeftMs ?? Infinity) / SECOND,
  );
  each('low', '1 while the wallet is low.', (one) => Number(isLow(one)));
}
