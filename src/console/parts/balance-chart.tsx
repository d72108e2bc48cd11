import { DAY } from '../../domain/time.js';
import { figureOf } from '../../float/figures.js';
import type { History, Point } from '../../float/history.js';
import type { Position } from '../../float/positions.js';
import { forecast } from '../../float/runway.js';
import { useVisit } from './visit.js';

const [DAYS_BACK, DAYS_AHEAD] = [6, 4];
const DAYS = DAYS_BACK + DAYS_AHEAD;
const [WIDTH, HEIGHT] = [1000, 140];

/** The chart begins at a midnight, so that each day's name stands under that day. */
export const chartBegins = (now: number): number => now - (now % DAY) - DAYS_BACK * DAY;

const rounded = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const weekday = new Intl.DateTimeFormat('en', { weekday: 'short', timeZone: 'UTC' });

export function BalanceChart({ position, history: { ours, theirs } }: { position: Position; history: History }) {
  const { wallet, available, rate, warnBelow } = position;
  const { now } = useVisit();
  if (available === undefined || ours.length + theirs.length < 2) return null;
  const from = chartBegins(now);
  const ahead = forecast(available, rate, now).filter(({ at }) => at <= from + DAYS * DAY);
  // Floating point is safe here, because these numbers only position a line.
  const size = (balance: bigint) => Number(figureOf(balance, wallet));
  const sizes = [...ours, ...theirs, ...ahead, { balance: warnBelow ?? 0n }].map(({ balance }) => size(balance));
  const [least, most] = [Math.min(0, ...sizes), Math.max(1, ...sizes)];
  const x = (at: number) => (((at - from) / (DAYS * DAY)) * WIDTH).toFixed(1);
  const y = (balance: bigint) => (((most - size(balance)) / (most - least)) * HEIGHT).toFixed(1);
  const place = ({ at, balance }: Point) => `${x(at)} ${y(balance)}`;
  const line = (points: Point[]) => points.map((point, index) => `${index > 0 ? 'L' : 'M'}${place(point)}`).join('');
  const days = Array.from({ length: DAYS }, (_, day) => from + day * DAY);
  return (
    <figure class="balance-chart">
      <div class="scale" aria-hidden="true">
        <span>{rounded.format(most)}</span>
        <span>{rounded.format(least)}</span>
      </div>
      <svg
        viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`The ${wallet} balance over the last week, and its forecast`}
      >
        <path d={`M0 0H${WIDTH}M0 ${y(0n)}H${WIDTH}${days.map((day) => `M${x(day)} 0V${HEIGHT}`).join('')}`} />
        <path class="now" d={`M${x(now)} 0V${HEIGHT}`} />
        {warnBelow !== undefined && <path class="level" d={`M0 ${y(warnBelow)}H${WIDTH}`} />}
        <path class="theirs" d={theirs.map((point) => `M${place(point)}h0`).join('')} />
        <path class="ours" d={line(ours)} />
        <path class="ahead" d={line(ahead)} />
      </svg>
      <div class="days" aria-hidden="true">
        {days.map((day) => (
          <span>{weekday.format(day)}</span>
        ))}
      </div>
      <div class="legend">
        {ours.length > 0 && <span class="ours">Our balance</span>}
        {theirs.length > 0 && <span class="theirs">The provider's</span>}
        <span class="ahead">At the usual rate</span>
        {warnBelow !== undefined && <span class="level">Warning level</span>}
      </div>
    </figure>
  );
}
