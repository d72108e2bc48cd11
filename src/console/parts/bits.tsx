import type { ComponentChildren } from 'preact';
import { iso, MINUTE } from '../../domain/time.js';
import type { Status } from '../../domain/transfer/status.js';
import type { Transfer } from '../../domain/transfer/transfer.js';
import { isInDoubt, lastDecline } from '../whereabouts.js';
import { capitalised, duration, timeOf, withPlainTimes } from '../words.js';
import { useVisit } from './visit.js';

export type Tone = 'good' | 'warn' | 'bad' | 'info' | 'plain';

export const Badge = ({ tone, children }: { tone: Tone; children: ComponentChildren }) => (
  <span class={`badge ${tone}`}>{children}</span>
);

export const TONES: Record<Status, Tone> = {
  initiated: 'info',
  pending: 'info',
  authorised: 'info',
  failed: 'bad',
  expired: 'plain',
  cancelled: 'plain',
  succeeded: 'good',
  refunded: 'plain',
  reversed: 'bad',
};

export const StatusBadges = ({ transfer }: { transfer: Transfer }) => (
  <span class="badges">
    <Badge tone={TONES[transfer.status]}>{capitalised(transfer.status)}</Badge>
    {isInDoubt(transfer) && <Badge tone="warn">May have paid</Badge>}
    {lastDecline(transfer) && <Badge tone="bad">Declined</Badge>}
    {transfer.provisional && <Badge tone="plain">Not booked</Badge>}
    {transfer.openCases.length > 0 && <Badge tone="warn">Needs review</Badge>}
  </span>
);

export function Time({ at }: { at: number | Date }) {
  const { timeZone } = useVisit();
  return <time datetime={iso(+at)}>{timeOf(at, timeZone)}</time>;
}

/** Shows a stored text, with any timestamps in it converted to the operator's time zone. */
export const WithTimes = ({ text }: { text: string }) => <>{withPlainTimes(text, useVisit().timeZone)}</>;

export function Ago({ at }: { at: number | Date }) {
  const age = useVisit().now - +at;
  return (
    <time datetime={iso(+at)} title={iso(+at)}>
      {age < MINUTE ? 'just now' : `${duration(age)} ago`}
    </time>
  );
}

export const TransferLink = ({ id, children }: { id: string; children?: ComponentChildren }) => (
  <a class={children ? undefined : 'id'} href={`/transfers/${encodeURIComponent(id)}`}>
    {children ?? id}
  </a>
);

/** A fact without a value is left out. */
export const Facts = ({ facts }: { facts: Record<string, ComponentChildren> }) => (
  <dl class="facts">
    {Object.entries(facts).map(
      ([name, value]) =>
        Boolean(value) && (
          <div>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ),
    )}
  </dl>
);

export const Empty = ({ children }: { children: ComponentChildren }) => <p class="empty">{children}</p>;

type TileProps = { label: string; value: string; tone?: Tone | false; children?: ComponentChildren };

export const Tile = ({ label, value, tone, children }: TileProps) => (
  <div class={`card tile ${tone || ''}`} role="group" aria-label={label}>
    <span class="muted">{label}</span>
    <strong>{value}</strong>
    <small>{children}</small>
  </div>
);

/** A link to the same page with the same filters, continuing from `after`. */
export function NextPage({ label, after }: { label: string; after: string }) {
  const { pathname, searchParams } = new URL(useVisit().url, 'http://console');
  const query = new URLSearchParams({ ...Object.fromEntries(searchParams), after });
  return (
    <a class="button more" href={`${pathname}?${query}`}>
      {label}
    </a>
  );
}
