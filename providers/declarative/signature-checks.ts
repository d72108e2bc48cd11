/** Finds the mistakes in a definition's `signature` section. */
import type { Place } from './mistakes.js';
import type { LocationSpec, SignatureSpec } from './schema.js';
import type { Sources } from './selectors.js';
import type { Declared } from './variables.js';

/** What each scheme signs unless the definition says otherwise. The other schemes take no `message`. */
export const DEFAULT_MESSAGES: Record<string, string> = {
  hmac: '{{ raw_body }}',
  public_key: '{{ raw_body }}',
  hash: '{{ secret }}',
};

/** The schemes that sign the callback's content. The others prove only who sent it. */
export const SIGN_CONTENT = ['hmac', 'public_key'];

/** `read` is what the definition reads from callbacks. `messageUses` lists the variables in the signed message. */
type Context = { declared: Declared; read: Sources; messageUses: string[] };

export function checkSignature(spec: SignatureSpec, place: Place, { declared, read, messageUses }: Context): void {
  checkLocation(spec, place);
  if (spec.timestamp) checkLocation(spec.timestamp, place.at('timestamp'));
  checkSecret(spec, place.at('secret'), declared);
  checkScheme(spec, place, messageUses);
  checkSignsText(spec, place, read);
}

function checkLocation({ header, query, field: path }: LocationSpec, place: Place): void {
  if ([header, query, path].filter(Boolean).length !== 1)
    place.report('Say where it is, with one of header, query and field.');
}

function checkSecret({ secret, scheme }: SignatureSpec, place: Place, declared: Declared): void {
  const isExposed = declared[secret]?.secret === false && scheme !== 'public_key';
  if (!Object.hasOwn(declared, secret) || isExposed)
    place.report('Write the name of a secret setting here, such as webhook_secret, and not its value.');
  if (declared[secret]?.default !== undefined)
    place.report('A signing secret cannot have a default. Remove it from the setting.');
}

function checkScheme(spec: SignatureSpec, place: Place, messageUses: string[]): void {
  const [key, rival] = (['fields', 'member', 'message'] as const).filter((one) => spec[one]);
  const signsPart = key === 'fields' || key === 'member';
  if (signsPart && (rival || !SIGN_CONTENT.includes(spec.scheme))) {
    place
      .at(key)
      .report(`${key} goes with scheme: hmac or public_key, in place of ${rival ?? 'message'}. Remove one of them.`);
  }
  if (spec.message && !DEFAULT_MESSAGES[spec.scheme])
    place.at('message').report(`Remove this: ${spec.scheme} has no message.`);
  if (spec.scheme === 'hash' && !messageUses.includes('secret')) {
    place.at('message').report('Anyone can make a hash that has no secret in it. Add {{ secret }}.');
  }
  if (spec.scheme === 'jwt' && ['md5', 'sha1'].includes(spec.algorithm)) {
    place.at('algorithm').report('A JWT is signed with sha256, sha384 or sha512.');
  }
  if (spec.field && messageUses.includes('raw_body')) {
    place.at('field').report('A signature in the body cannot be over the whole body. Add fields or message.');
  }
}

/**
 * Refuses a signature over a value that other paths lead into. Such a value is a table, and a table can be written as
 * text in many ways, so the signature would never match.
 */
function checkSignsText({ fields, message = '' }: SignatureSpec, place: Place, { paths }: Sources): void {
  const named = [...message.matchAll(/(?<![\w.'"])body((?:\.\w+)*)\s*(?=[+,)]|\}\})/g)].map(([, path = '']) =>
    path.slice(1),
  );
  const table = (fields ?? named).find((one) => one === '' || paths.some((path) => path.startsWith(`${one}.`)));
  if (table === undefined) return;
  const fix = table ? `For a signature over that part of the JSON, write member: ${table}.` : 'Write {{ raw_body }}.';
  place.at(fields ? 'fields' : 'message').report(`${table || 'body'} is a table, and not text. ${fix}`);
}
