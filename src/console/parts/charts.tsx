/** Small SVG charts. They use classes and attributes only, as the CSP allows no inline style. */
import type { ComponentChildren } from 'preact';
import { type Slot, volumeOf } from '../figures/activity.js';
import { clockOf, count, dateOf } from '../words.js';
import { useVisit } from './visit.js';

const STEP = 10;
const HEIGHT = 56;
/** Keeps a line at the top or the bottom of its scale from being cut in half. */
const MARGIN = 3;

const startOf = ({ start }: Slot, zone: string) => `${dateOf(start, zone)} ${clockOf(start, zone).slice(0, 5)}`;

type FrameProps = {
  label: string;
  slots: Slot[];
  top: string;
  describe: (slot: Slot) => string;
  children: ComponentChildren;
};

function Frame({ label, slots, top, describe, children }: FrameProps) {
  const { timeZone } = useVisit();
  const width = slots.length * STEP;
  return (
    <div class="chart">
      <small aria-hidden="true">{top}</small>
      <svg viewBox={`0 0 ${width} ${HEIGHT}`} preserveAspectRatio="none" role="img" aria-label={label}>
        <path class="grid" d={`M0 ${MARGIN}H${width}M0 ${HEIGHT - MARGIN}H${width}`} />
        {children}
        {slots.map((slot, index) => (
          <rect class="hover" x={index * STEP} width={STEP} height={HEIGHT}>
            <title>{`From ${startOf(slot, timeZone)}: ${describe(slot)}`}</title>
          </rect>
        ))}
      </svg>
    </div>
  );
}

const levelOf = (value: number, most: number) =>
  Math.round(10 * (HEIGHT - MARGIN - (value / (most || 1)) * (HEIGHT - 2 * MARGIN))) / 10;

export function VolumeChart({ slots }: { slots: Slot[] }) {
  const most = Math.max(...slots.map(volumeOf));
  const bar = (part: string, index: number, from: number, size: number) =>
    size > 0 && (
      <path
        class={part}
        d={`M${index * STEP + 1} ${levelOf(from, most)}V${levelOf(from + size, most)}h${STEP - 2}V${levelOf(from, most)}z`}
      />
    );
  return (
    <Frame
      label={`Transfers over time, at most ${count(most)} in one bar`}
      slots={slots}
      top={count(most)}
      describe={({ paid, unpaid, open }) => `${count(paid)} paid, ${count(unpaid)} not paid, ${count(open)} open`}
    >
      {slots.map(({ paid, unpaid, open }, index) => [
        bar('paid', index, 0, paid),
        bar('unpaid', index, paid, unpaid),
        bar('open', index, paid + unpaid, open),
      ])}
    </Frame>
  );
}

type LineProps = {
  label: string;
  slots: Slot[];
  valueAt: (slot: Slot) => number | undefined;
  inWords: (value: number | undefined) => string;
  most?: number;
};

/** The line breaks where there is nothing to measure, and a value on its own is a dot. */
export function LineChart({ label, slots, valueAt, inWords, most: fixed }: LineProps) {
  const values = slots.map(valueAt);
  const most = fixed ?? Math.max(...values.map((value) => value ?? 0));
  const points = values.map((value, index) => value !== undefined && `${(index + 0.5) * STEP} ${levelOf(value, most)}`);
  const line = points.map((point, index) => (point ? `${points[index - 1] ? 'L' : 'M'}${point}` : '')).join('');
  const dots = points.map((point, index) => (point && !points[index + 1] ? `M${point}h0` : '')).join('');
  return (
    <Frame label={`${label} over time`} slots={slots} top={inWords(most)} describe={(slot) => inWords(valueAt(slot))}>
      <path class="line" d={line} />
      <path class="line dots" d={dots} />
    </Frame>
  );
}
