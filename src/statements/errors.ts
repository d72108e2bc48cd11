/** The file cannot be read, or the import's options are wrong. The message names the cause and the fix. */
export class StatementError extends Error {}

/** What is wrong with one cell. The reader adds where the cell is. */
export class BadCell extends Error {}

/** Text from a file, fit for a message on a terminal. */
export const quoted = (text: string): string => `"${text.slice(0, 60).replace(/\p{C}/gu, '?')}"`;
