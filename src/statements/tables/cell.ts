/** `number` is a spreadsheet's numeric cell as a plain decimal, which no locale can make ambiguous. */
export type Cell = string | { number: string };

/** The rows that a workbook does not show, as when a filter is on. */
export const hiddenRows = new WeakSet<Cell[]>();

/** The file cannot be read as a table. The message names the cause and the fix. */
export class TableError extends Error {}

export const textOf = (cell: Cell | undefined = ''): string => (typeof cell === 'string' ? cell.trim() : cell.number);
