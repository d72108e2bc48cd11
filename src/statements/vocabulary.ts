/** Maps the words in a statement's status and type columns to their meanings. */
import { ROW_STATES, ROW_TYPES, type RowState, type RowType, type StatementOverride } from '../adapter/statement.js';
import { escapeRegExp } from '../domain/text.js';

type Words<Meaning extends string> = Partial<Record<Meaning, string[]>> | undefined;
export type Lookup<Meaning> = (text: string) => Meaning | undefined;

const COMMON_STATUSES: Words<RowState> = {
  paid: ['success', 'successful', 'succeeded', 'complete', 'completed', 'paid', 'settled'],
  unpaid: ['failed', 'failure', 'declined', 'rejected', 'cancelled', 'canceled', 'expired'],
  pending: ['pending', 'processing', 'in progress'],
  reversed: ['reversed', 'refunded'],
};

const MOST_LETTERS = 200;

const plain = (text: string) =>
  text
    .toLowerCase()
    .normalize('NFD')
    .replace(/\p{M}|\.$/gu, '')
    .replace(/[\s_]+/g, ' ');
const toPattern = (word: string) => plain(word).split('*').map(escapeRegExp).join('.*');

/** Earlier lists outrank later ones, and within a list the earlier meanings do. */
function lookup<Meaning extends string>(meanings: readonly Meaning[], lists: Words<Meaning>[]): Lookup<Meaning> {
  const rules = lists.flatMap((list) =>
    meanings.flatMap((meaning) => {
      const words = list?.[meaning] ?? [];
      return words.length > 0 ? { meaning, pattern: new RegExp(`^(?:${words.map(toPattern).join('|')})$`) } : [];
    }),
  );
  return (text) => {
    const spelled = plain(text.slice(0, MOST_LETTERS));
    return rules.find(({ pattern }) => pattern.test(spelled))?.meaning;
  };
}

export const statusLookup = (...mappings: StatementOverride[]): Lookup<RowState> =>
  lookup(ROW_STATES, [
    ...mappings.map(({ statuses }) => statuses),
    // A partly refunded payment still counts as paid.
    { paid: ['partial* refund*'] },
    COMMON_STATUSES,
  ]);

export const typeLookup = (...mappings: StatementOverride[]): Lookup<RowType> =>
  lookup(
    ROW_TYPES,
    mappings.map(({ types }) => types),
  );
