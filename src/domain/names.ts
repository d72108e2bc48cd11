/**
 * Compares the name that an app expects with the one that a provider holds, word by word. One score for the whole
 * name would not do: "Aminata Diallo" is nearer to "Aminata Diop" than "John Kamau" is to "Kamau John".
 */
import anyAscii from 'any-ascii';

/** `close`: the same but for initials or spelling. `unavailable`: there was no name to compare. */
export const NAME_MATCHES = ['match', 'close', 'no_match', 'unavailable'] as const;
export type NameMatch = (typeof NAME_MATCHES)[number];

export const isPayable = (match: NameMatch): boolean => match === 'match' || match === 'close';

const setOf = (words: string) => new Set(words.split(/\s+/));

/** Titles, particles and company forms. Two strangers can share any of them. */
const FILLERS = setOf(`mr mrs ms miss dr prof rev pastor chief engr barr hon sir madam mallam alhaji alhaja hajiya hajia
  hajji mzee bi ato mme mlle monsieur madame epouse epse nee bin binti ibn arap ole da de do dos das du van der von el al and
  ltd limited plc sarl`);

/** Spellings of one name that the rules of `soundOf` do not bring together. */
const VARIANTS = [
  'mohamed muhammad mohammad muhammed mouhamed mohd',
  'suleiman sulaiman souleymane suleman',
  'usman ousmane ousman',
  'yusuf yousef youssouf',
  'aisha aishat aicha',
  'stephen steven',
  'ann anne',
  'catherine cathrine katherine',
  'junior jnr jr',
  'senior snr sr',
  'nigeria nig',
];

/** Yoruba and Igbo names are often used without these beginnings. */
const DROPPED_BEGINNING = /^(oluwa|olu|chukwu)(?=.{4})/;

/** Banks cut a name off at a fixed length. None that we know of cuts it shorter than this. */
const SHORTEST_CUT_NAME = 25;
const MOST_WORDS = 12;

/** Gives English, French and local spellings of one sound the same form. A final vowel is kept, as it tells names apart. */
const soundOf = (word: string): string =>
  word
    .replaceAll('ph', 'f')
    .replaceAll('ou', 'u')
    .replaceAll('dj', 'j')
    .replaceAll('y', 'i')
    .replace(/(?<=[kt])h|(?<=[aeiou])h$/g, '')
    .replace(/(.)\1+(?!$)|([^e])\2+$/g, '$1$2');

const VARIANT_OF = new Map(VARIANTS.flatMap((line) => line.split(' ').map((word) => [soundOf(word), line])));

const keyOf = (word: string): string => {
  const sound = soundOf(word.replace(DROPPED_BEGINNING, ''));
  return VARIANT_OF.get(sound) ?? sound;
};

function wordsOf(name: string): string[] {
  const plain = anyAscii(name).toLowerCase().replace(/['`]/g, '');
  return (plain.match(/[a-z\d][a-z\d*]*/g) ?? []).slice(0, MOST_WORDS);
}

/** Whether two neighbouring letters have changed places. Only long words count, since in a short one that makes another name. */
function isMistyped(a: string, b: string): boolean {
  if (a.length !== b.length || a.length < 7) return false;
  const at = a.split('').findIndex((letter, index) => letter !== b[index]);
  return at > 0 && at < a.length - 2 && a === b.slice(0, at) + b[at + 1] + b[at] + b.slice(at + 2);
}

/** An initial, or a word that the provider has masked: `k****u`. */
function abbreviates(short: string, word: string): boolean {
  if (short.length === 1) return word.startsWith(short);
  const [start = '', ...rest] = short.split(/\*+/);
  return rest.length > 0 && word.startsWith(start) && word.endsWith(rest.at(-1) ?? '');
}

const isWhole = (word: string): boolean => word.length > 1 && !word.includes('*');

/** Joins neighbouring words that the other name writes as one, such as "Abdul Rahman" or "N Guessan". */
function joinedAsIn(other: string[], words: string[]): string[] {
  const keys = new Set(other.map(keyOf));
  const joined: string[] = [];
  for (const word of words) {
    const last = joined.at(-1);
    if (last && isWhole(word) && keys.has(keyOf(last + word))) joined[joined.length - 1] = last + word;
    else joined.push(word);
  }
  return joined;
}

const tellingWords = (words: string[], other: string[]): string[] => [
  ...new Set(joinedAsIn(other, words).filter((word) => !FILLERS.has(word))),
];

/** Takes each pair of words that are alike out of both lists, and counts the pairs. */
function pairOff(ours: string[], theirs: string[], alike: (a: string, b: string) => boolean): number {
  const before = ours.length;
  for (const word of ours.slice()) {
    const at = theirs.findIndex((other) => alike(word, other));
    if (at < 0) continue;
    theirs.splice(at, 1);
    ours.splice(ours.indexOf(word), 1);
  }
  return before - ours.length;
}

/** Every word of the shorter name must be in the longer. Two words must agree, and at most one of those by its initial. */
export function matchNames(expected: string, holder: string): NameMatch {
  const [given, held] = [wordsOf(expected), wordsOf(holder)];
  const [ours, theirs] = [tellingWords(given, held), tellingWords(held, given)];
  if (ours.length === 0 || theirs.length === 0) return 'unavailable';
  const cutOff = holder.trim().length >= SHORTEST_CUT_NAME ? theirs.at(-1) : undefined;

  const exact = pairOff(ours, theirs, (a, b) => a === b && isWhole(a));
  const respelt = pairOff(ours, theirs, (a, b) => isWhole(a) && (keyOf(a) === keyOf(b) || isMistyped(a, b)));
  const whole = exact + respelt;
  const ourInitials = pairOff(ours, theirs, abbreviates);
  const theirInitials = pairOff(
    theirs,
    ours,
    (b, a) => abbreviates(b, a) || (b === cutOff && whole >= 2 && a.startsWith(b)),
  );
  const shortened = ourInitials + theirInitials;
  if (whole === 0 || (ours.length > 0 && theirs.length > 0)) return 'no_match';
  if (whole >= 2) return respelt + shortened === 0 ? 'match' : 'close';
  // "Peter O. Odhiambo" is not "Peter Otieno": beside a word that is left over, an initial shows nothing.
  const hasLeftover = (ourInitials > 0 && ours.length > 0) || (theirInitials > 0 && theirs.length > 0);
  const isOneWord = exact === 1 && ours.length + theirs.length === 0;
  return (shortened > 0 ? !hasLeftover : isOneWord) ? 'close' : 'no_match';
}
