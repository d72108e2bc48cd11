import { stringify } from 'yaml';
import { iso } from '../../domain/time.js';
import type { TimelineEntry } from '../../transfers/timeline.js';
import { capitalised, clockOf, count, dateOf, withPlainTimes } from '../words.js';
import { Time } from './bits.js';
import { Form } from './form.js';
import { useMay, useVisit } from './visit.js';

type Run = TimelineEntry & { times: number; until: Date };

const isPolling = ({ kind }: TimelineEntry) => kind === 'query' || kind === 'callback';

/**
 * A stuck transfer is queried hundreds of times, and some providers answer each query by callback. A line, or a pair
 * of lines, that repeats is shown once, with the latest payload.
 */
function runsOf(entries: TimelineEntry[]): Run[] {
  const runs: Run[] = [];
  for (const entry of entries) {
    const recent = runs.slice(-2);
    const since = recent.slice(recent.findLastIndex((run) => !isPolling(run)) + 1);
    const run = since.find(({ summary }) => summary === entry.summary);
    if (run) Object.assign(run, { times: run.times + 1, until: entry.at, detail: entry.detail });
    else runs.push({ ...entry, times: 1, until: entry.at });
  }
  return runs;
}

/** `redeliverAt` is where to ask for an event to be sent again, if the app has a webhook. */
export function Timeline({ entries, redeliverAt }: { entries: TimelineEntry[]; redeliverAt?: string | undefined }) {
  const { timeZone } = useVisit();
  const dayOf = (at: Date | number) => dateOf(at, timeZone);
  const showsPayloads = useMay('documents');
  return (
    <ol class="timeline">
      {runsOf(entries).map(({ at, kind, summary, detail, eventId, times, until }, index, runs) => (
        <li class={kind}>
          {dayOf(at) !== dayOf(runs[index - 1]?.at ?? 0) && <b>{dayOf(at)}</b>}
          <time datetime={iso(+at)} title={iso(+at)}>
            {clockOf(at, timeZone)}
          </time>
          <div>
            <span class="kind">{capitalised(kind)}</span>
            <span class="summary">{withPlainTimes(summary, timeZone)}</span>
            {times > 1 && (
              <small>
                {count(times)} times, the last at <Time at={until} />
              </small>
            )}
            {showsPayloads && Boolean(detail) && (
              <details>
                <summary>Payload, redacted</summary>
                <pre>{stringify(detail, { lineWidth: 0 })}</pre>
              </details>
            )}
            {kind === 'event' && redeliverAt && (
              <Form action={`${redeliverAt}/${eventId}`} submit="Redeliver" look="small" />
            )}
          </div>
        </li>
      ))}
    </ol>
  );
}
