import type { Mode } from '../domain/observation.js';
import type { Finding } from './batch.js';

/** All that a row says of a person, which is stored sealed. */
export type Entry = {
  /** A start's body. Until the check has passed it, it can hold anything. */
  payout: Record<string, unknown>;
  /** What reading the row found. */
  problems: Finding[];
  warnings: Finding[];
  checked?: Checked | undefined;
};

/** What the check found. The row is paid to this phone and in this mode, however the configuration changes. */
export type Checked = { problems: Finding[]; warnings: Finding[]; phone?: string | undefined; mode?: Mode | undefined };

export const findingsOf = ({ problems, warnings, checked }: Entry): Pick<Entry, 'problems' | 'warnings'> => ({
  problems: [...problems, ...(checked?.problems ?? [])],
  warnings: [...warnings, ...(checked?.warnings ?? [])],
});

/** A row as it was read. Its entry is kept as JSON, which takes far less memory than objects do. */
export type Line = [line: number, entry: string];

export const textAt = (value: unknown, ...path: string[]): string | null => {
  const found = path.reduce((part, key) => (part as Record<string, unknown> | null | undefined)?.[key], value);
  return typeof found === 'string' ? found : null;
};
