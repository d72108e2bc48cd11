import { pipeline } from 'node:stream/promises';

/** Removes control characters, with which text from outside could steer the terminal. */
export const printable = (text: string) => text.replace(/\p{Cc}/gu, ' ');

export const printJson = (value: unknown): void => console.log(JSON.stringify(value, null, 2));

/** Prints rows as aligned columns under their keys. */
export function printTable(rows: Record<string, string | undefined>[]): void {
  const columns = Object.keys(rows[0] ?? {});
  const lines = [columns, ...rows.map((row) => columns.map((column) => printable(row[column] ?? '')))];
  const widths = columns.map((_, index) => Math.max(...lines.map((line) => line[index]?.length ?? 0)));
  for (const line of lines)
    console.log(
      line
        .map((cell, index) => cell.padEnd(widths[index] ?? 0))
        .join('  ')
        .trimEnd(),
    );
}

export async function printStream(source: AsyncIterable<unknown>): Promise<void> {
  await pipeline(source, process.stdout, { end: false }).catch((error: NodeJS.ErrnoException) => {
    // EPIPE only means that the reading program, such as `head`, has stopped reading.
    if (error.code !== 'EPIPE') throw error;
  });
}
