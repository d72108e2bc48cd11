import { parse, stringify } from 'lossless-json';
import { everySpelling } from '../adapter/bodies.js';
import { storableText } from '../db/database.js';
import { escapeRegExp } from '../domain/text.js';

export const HIDDEN = '[redacted]';

const ALWAYS_REDACTED = [
  'password',
  'pin',
  'otp',
  'client_secret',
  'access_token',
  'refresh_token',
  'api_key',
  'apikey',
  'cvv',
  'cvc',
];
const SECRET_URL = /(cb(?:\\?\/|%2F))[0-9a-f]{40,}/gi;
/** A shorter secret, such as a PIN, could be part of any number. It is found by its field's name instead. */
const SHORTEST_SECRET = 6;
const MOST_TOKENS_KEPT = 20;

export const isSecretSetting = (name: string): boolean => /secret|key|pass|token|pin|hash|credential/i.test(name);

/** The values of the settings whose names mark them as secret. */
export function secretsIn(value: unknown, secret = false): string[] {
  if (typeof value === 'string') return secret ? [value.trim()] : [];
  if (typeof value !== 'object' || value === null) return [];
  const named = (name: string) => (Array.isArray(value) ? secret : isSecretSetting(name));
  return Object.entries(value).flatMap(([name, inner]) => secretsIn(inner, named(name)));
}

const spellings = (secret: string): string[] => (secret.length < SHORTEST_SECRET ? [] : everySpelling(secret));

/** Hides the values that one request carried. A short one is hidden only where it stands alone. */
export function without(values: string[], text: string): string {
  const patterns = values
    .filter((value) => value.length > 2)
    .flatMap(everySpelling)
    .toSorted((a, b) => b.length - a.length);
  return patterns.reduce(
    (rest, value) =>
      rest.replaceAll(value, (found, at: number) => {
        const isPart = /\w/.test((rest[at - 1] ?? '') + (rest[at + found.length] ?? ''));
        return found.length < SHORTEST_SECRET && isPart ? found : HIDDEN;
      }),
    text,
  );
}

/** Takes one account's secrets out of whatever is about to be stored, logged or shown. */
export class Redactor {
  private readonly secrets: string[];
  private tokens: string[] = [];
  private readonly names: Set<string>;
  private readonly mention: RegExp;
  private readonly pair: RegExp;
  private readonly plainField: RegExp;
  private readonly beyondPattern: RegExp;
  private readonly element: RegExp;
  private readonly attribute: RegExp;

  constructor(secrets: string[], fieldNames: string[]) {
    this.secrets = secrets.flatMap(spellings).toSorted((a, b) => b.length - a.length);
    this.names = new Set([...ALWAYS_REDACTED, ...fieldNames].map((name) => name.toLowerCase()));
    const names = [...this.names].map(escapeRegExp).join('|');
    this.mention = new RegExp(`(?:${names})(?:["=\\]]|%5D)`, 'i');
    // `name=value` and `a[name]=value` in a form, and `"name": "value"` in JSON that does not parse.
    this.pair = new RegExp(
      `((?:^|[&?[]|%5B)(?:${names})(?:\\]|%5D)?=)[^&]*|("(?:${names})"\\s*:\\s*)(?:"(?:[^"\\\\]|\\\\.)*"?|\\d+)`,
      'gi',
    );
    const label = `"(?:${names})"\\s*:\\s*`;
    this.plainField = new RegExp(`(${label})(?:"[^"]*"|[-+.\\de]+|true|false)`, 'gi');
    // `plainField` cannot handle an object, a list, or an escape that could spell a name or a secret.
    this.beyondPattern = new RegExp(`${label}[[{]|\\\\`, 'i');
    // XML, which may be escaped inside other XML. An element that is never closed is hidden to the end.
    const name = `(?:[\\w.-]{1,40}:)?(?:${names})`;
    this.element = new RegExp(
      `((<|&lt;)(${name})(?:\\s[^<>]{0,500}?)?(?<!/)(?:>|&gt;))[^]*?(?=\\2/\\3\\s*[>&]|$)`,
      'gi',
    );
    this.attribute = new RegExp(`(\\s${name}\\s*=\\s*)(?:"[^"]*"|'[^']*')`, 'gi');
  }

  /** Adds an access token, or another secret that is learnt while running. */
  learn(token: string): void {
    if (!this.tokens.includes(token)) this.tokens = [...spellings(token), ...this.tokens].slice(0, MOST_TOKENS_KEPT);
  }

  text(text: string): string {
    let clean = text.replace(SECRET_URL, `$1${HIDDEN}`);
    for (const secret of this.secrets) clean = clean.replaceAll(secret, HIDDEN);
    for (const token of this.tokens) clean = clean.replaceAll(token, HIDDEN);
    return storableText(clean);
  }

  /** A body or a query string, which stays readable in its own format. */
  payload(body: string): string {
    // XML also goes through the steps below, since it can have JSON or a form inside it.
    const text = /^\s*</.test(body)
      ? body.replace(this.element, `$1${HIDDEN}`).replace(this.attribute, `$1"${HIDDEN}"`)
      : body;
    if (!this.mention.test(text)) return this.text(text);
    try {
      // Most JSON can be edited where it stands, which costs far less than rebuilding it.
      if (!this.beyondPattern.test(text) && JSON.parse(text))
        return this.text(text.replace(this.plainField, `$1"${HIDDEN}"`));
      const hide = (name: string, value: unknown) =>
        value !== null && this.names.has(name.toLowerCase()) ? HIDDEN : value;
      return this.text(stringify(parse(text), hide) ?? '');
    } catch {
      return this.text(
        text.replace(this.pair, (_, form?: string, json?: string) => (form ? form + HIDDEN : `${json}"${HIDDEN}"`)),
      );
    }
  }
}
