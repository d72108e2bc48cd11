/**
 * Masks personal data in a transcript. Providers put names in too many places to list, so every word is replaced by a
 * made-up one. The exceptions are statuses, codes, amounts, recent times, and any word that the adapter needs in order
 * to read the payload the same way.
 */
import { createHash, randomBytes } from 'node:crypto';
import type { Json } from '../adapter/json.js';
import { DAY } from '../domain/time.js';

const WORD = /[\p{L}\p{M}\p{N}]+/gu;
const CODE_FIELD =
  /(status|currency|amount|fee|event|type|kind|(result|response|error|failure|decline|status|rejection)_?code)$/i;
const CODE = /^([A-Z0-9_.-]{1,40}|[a-z0-9_.-]{1,40})$/;
const TIME = /^\d{4}-\d\d-\d\dT[\d:.+Z-]{8,20}$/;

/** Copies the tree, changing each text in it. `field` is the name of the field that holds the text. */
export function mapTexts(json: Json, change: (text: string, field: string) => string, field = ''): Json {
  if (typeof json === 'string') return change(json, field);
  if (typeof json !== 'object' || json === null) return json;
  if (Array.isArray(json)) return json.map((item) => mapTexts(item, change, field));
  return Object.fromEntries(Object.entries(json).map(([name, value]) => [name, mapTexts(value, change, name)]));
}

/** Codes and recent times are not masked. An older time is masked, since it could be a date of birth. */
const isPlain = (text: string, field: string) =>
  (CODE_FIELD.test(field) && CODE.test(text)) || (TIME.test(text) && Date.parse(text) > Date.now() - DAY);

export class Mask {
  /** The salt is never saved, so a made-up word cannot be traced back to the real one. */
  private readonly salt = randomBytes(32);

  /** The same word always gets the same stand-in, so that ids still match. It keeps its length, digits and capitals. */
  standIn(word: string): string {
    const noise = createHash('shake256', { outputLength: word.length }).update(this.salt).update(word).digest();
    return Array.from(word, (character, index) => {
      const byte = noise[index] ?? 0;
      if (/\d/.test(character)) return `${byte % 10}`;
      return String.fromCharCode((/\p{Lu}/u.test(character) ? 65 : 97) + (byte % 26));
    }).join('');
  }

  /** Masks as many words as it can while `readsTheSame` stays true. It halves the list to find those that must stay. */
  async most(json: Json, readsTheSame: (masked: Json) => Promise<boolean>): Promise<Json> {
    const hidden = new Set<string>();
    const masked = () =>
      mapTexts(json, (text, field) =>
        isPlain(text, field) ? text : text.replace(WORD, (word) => (hidden.has(word) ? this.standIn(word) : word)),
      );
    const hide = async (words: string[]): Promise<void> => {
      for (const word of words) hidden.add(word);
      if (await readsTheSame(masked())) return;
      for (const word of words) hidden.delete(word);
      if (words.length < 2) return;
      await hide(words.slice(0, words.length >> 1));
      await hide(words.slice(words.length >> 1));
    };
    const words = new Set<string>();
    mapTexts(json, (text) => text.replace(WORD, (word) => (words.add(word), word)));
    await hide([...words]);
    return masked();
  }
}
