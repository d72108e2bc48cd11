import { stringify } from 'yaml';
import { iso } from '../../domain/time.js';
import type { TimelineEntry } from '../../transfers/timeline.js';
import { capitalised, clockOf, count, dateOf, withPlainTimes } from '../words.js';
import { Time } from './bits.js';
import { Form } from './form.js';
import { useMay } from './visit.js';

type Run = TimelineEntry & { times: number; until: Date };

/** A stuck transfer is asked about hundreds of times. The same answer in a row is one line, with the latest payload. */
function runsOf(entries: TimelineEntry[]): Run[] {
  const runs: Run[] = [];
  for (const entry of entries) {
    const last = runs.at(-1);
    if (entry.kind === 'query' && last?.summary === entry.summary) {
      Object.assign(last, { times: last.times + 1, until: entry.at, detail: entry.detail });
    } else runs.push({ ...entry, times: 1, until: entry.at });
  }
  return runs;
}

/** `redeliverAt` is where to ask for an event to be sent again, if the app has a webhook. */
export function Timeline({ entries, redeliverAt }: { entries: TimelineEntry[]; redeliverAt?: string | undefined }) {
  const showsPayloads = useMay('documents');
  return (
    <ol class="timeline">
      {runsOf(entries).map(({ at, kind, summary, detail, eventId, times, until }, index, runs) => (
        <li class={kind}>
          {dateOf(at) !== dateOf(runs[index - 1]?.at ?? 0) && <b>{dateOf(at)}</b>}
          <time datetime={iso(+at)} title={iso(+at)}>
            {clockOf(at)}
          </time>
          <div>
            <span class="kind">{capitalised(kind)}</span>
            <span class="summary">{withPlainTimes(summary)}</span>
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
