/**
 * No list of fields could say where every provider puts a name. So every word of a payload is replaced by a made-up
 * one, except for statuses, codes, amounts and recent times, and the few words without which the adapter would read it differently.
 */
import { createHash, randomBytes } from 'node:crypto';
import type { Json } from '../adapter/json.js';
import { DAY } from '../domain/time.js';

const WORD = /[\p{L}\p{M}\p{N}]+/gu;
const CODE_FIELD =
  /(status|currency|amount|fee|event|type|kind|(result|response|error|failure|decline|status|rejection)_?code)$/i;
const CODE = /^([A-Z0-9_.-]{1,40}|[a-z0-9_.-]{1,40})$/;
const TIME = /^\d{4}-\d\d-\d\dT[\d:.+Z-]{8,20}$/;

/** The same tree, with each text changed. `field` is the name under which it stands. */
export function mapTexts(json: Json, change: (text: string, field: string) => string, field = ''): Json {
  if (typeof json === 'string') return change(json, field);
  if (typeof json !== 'object' || json === null) return json;
  if (Array.isArray(json)) return json.map((item) => mapTexts(item, change, field));
  return Object.fromEntries(Object.entries(json).map(([name, value]) => [name, mapTexts(value, change, name)]));
}

/** An older time could be a date of birth. */
const isPlain = (text: string, field: string) =>
  (CODE_FIELD.test(field) && CODE.test(text)) || (TIME.test(text) && Date.parse(text) > Date.now() - DAY);

export class Mask {
  /** Never written down, so a made-up word cannot be traced back. */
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

  /** Masks all of `json` that can be masked while `readsTheSame` holds. */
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
