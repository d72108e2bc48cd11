/** What someone can do who has a copy of the database, and none of the keys. */
import { createHash } from 'node:crypto';
import { CallbackUrls } from '../../src/accounts/callback-urls.js';

const sha256 = (text) => createHash('sha256').update(text).digest();

/** The places where the dump has any of these patterns, also inside base64 or hex. */
export function traces(dump, patterns) {
  const decode = (pattern, encoding) => (dump.match(pattern) ?? []).map((run) => Buffer.from(run, encoding).toString());
  const plain = dump.replace(/sealed:[0-9a-f]{8}:[\w+/=]+/g, 'sealed');
  const text = [plain, ...decode(/[A-Za-z0-9+/]{24,}/g, 'base64'), ...decode(/(?<=\\x)[0-9a-f]+/g, 'hex')].join('\n');
  const wanted = new RegExp(patterns.join('|'), 'i');
  return text.split('\n').flatMap((line) => {
    const at = line.search(wanted);
    return at < 0 ? [] : `${line.split(' ', 1)[0]}: …${line.slice(Math.max(0, at - 80), at + 40)}`;
  });
}

/** Patterns for the unkeyed hashes by which a guess at a number could be confirmed. */
export const hashesOf = (e164) =>
  [`phone ${e164}`, `number ${e164.slice(-7)}`, e164, e164.slice(1)].flatMap((term) => [
    `${sha256(term).readBigInt64BE()}`,
    sha256(term).toString('hex', 0, 16),
  ]);

/** The texts in the dump that are a working callback URL, or from which one can be built. */
export function waysIn(dump, { urls, accounts }) {
  const [account] = accounts.keys();
  const words = [...new Set(dump.match(/[^\s"\\]{32,}/g))];
  const isSecret = (word) =>
    urls.accountTokens(account).includes(new CallbackUrls('', [word]).accountTokens(account)[0]);
  const tokens = new Set([...accounts.keys()].flatMap((id) => urls.accountTokens(id)));
  const isToken = (hex) => tokens.has(hex) || urls.attemptNamedBy(hex);
  return [...words.filter(isSecret), ...(dump.match(/[0-9a-f]{40,}/g) ?? []).filter(isToken)];
}
