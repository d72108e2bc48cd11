import { type DestinationStream, destination, type Logger, pino } from 'pino';

export type { Logger };

/** Providers quote phone numbers in their messages. */
export const maskNumbers = (text: string): string =>
  text.replace(/(?<![\w-])(\+?\d{3})\d{3,9}(\d{3})(?![\w-])/g, '$1***$2');

/**
 * Only these fields are logged, since a library's error can carry a whole request or the row that it could not store.
 */
function describeError(error: unknown) {
  if (!(error instanceof Error)) return { message: maskNumbers(String(error)) };
  const { name, message, code, stack } = error as NodeJS.ErrnoException;
  return { type: name, message: maskNumbers(message), code, stack: stack?.split('\n    at ').slice(1, 8) };
}

/** Lines are gathered for a moment, since a write for each would cost more than the rest of logging. */
const standardOutput = () => destination({ sync: false, minLength: 8192, periodicFlush: 25 });

export function createLogger(level: string, stream: DestinationStream = standardOutput()): Logger {
  return pino(
    { level, base: undefined, timestamp: pino.stdTimeFunctions.isoTime, serializers: { err: describeError } },
    stream,
  );
}

const WINDOW_MS = 10_000;
const LINES_PER_WINDOW = 5;

/** Keeps the log bounded in a flood: a few lines per subject in each window, and a count of those left out. */
export class Sampler {
  private readonly windows = new Map<string, { until: number; seen: number }>();

  /** Returns undefined if this line should not be logged, and otherwise how many were left out since the last one. */
  sample(subject: string): { suppressed: number } | undefined {
    const now = performance.now();
    const window = this.windows.get(subject);
    if (window && now < window.until) return ++window.seen <= LINES_PER_WINDOW ? { suppressed: 0 } : undefined;
    this.windows.set(subject, { until: now + WINDOW_MS, seen: 1 });
    return { suppressed: Math.max(0, (window?.seen ?? 0) - LINES_PER_WINDOW) };
  }
}
