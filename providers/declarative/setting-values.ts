/** Checks the values that an account gives against the settings that its definition declares. */
import { createSecureContext } from 'node:tls';
import { z } from 'zod';
import { publicKeyFrom } from '../../src/adapter/index.js';
import type { Compiled } from './compile.js';
import { orProblem, type Place } from './mistakes.js';
import { tlsOf } from './requests.js';
import { type Definition, oneOrMore, scalar } from './schema.js';
import type { Values } from './variables.js';

/**
 * Node silently skips invalid characters when it decodes. That could leave an empty key, which anyone can sign with.
 */
const ENCODED = { utf8: z.string(), base64: z.base64(), hex: z.hex().min(2) };

const value = scalar.transform((text) => text.trim()).pipe(z.string().min(1));
const values = oneOrMore(value, 'Write a value, or a list of values.');

export function readValues({ declared, definition }: Compiled, given: Record<string, unknown>, place: Place): Values {
  for (const name of Object.keys(given).filter((one) => !Object.hasOwn(declared, one))) {
    place.at(name).report(`The definition has no such setting. It takes: ${Object.keys(declared).join(', ')}.`);
  }
  const signature = definition.callbacks.signature;
  const entries = Object.entries(declared).map(([name, spec]): [string, string[]] => {
    const at = place.at(name);
    if (given[name] === undefined) {
      if (spec.default === undefined) at.report(`Add this setting: ${spec.about}`);
      return [name, spec.default ? [spec.default] : []];
    }
    const list = at.parse(values, given[name]) ?? [];
    if (list.length > 1 && !spec.list && name !== signature?.secret) at.report('Write one value here, not a list.');
    const encoding = name === signature?.secret ? signature.secret_encoding : 'utf8';
    if (!list.every((secret) => ENCODED[encoding].safeParse(secret).success)) {
      at.report(`Write this secret in ${encoding}, with no prefix.`);
    }
    return [name, list];
  });
  return Object.fromEntries(entries);
}

/** Checks keys and certificates now, so that a bad one does not first show up as a failed payment or callback. */
export function checkKeys({ tls, callbacks: { signature } }: Definition, values: Values, place: Place): void {
  const isUnreadable = (key: string) => orProblem(() => publicKeyFrom(key)).problem;
  if (signature?.scheme === 'public_key' && values[signature.secret]?.some(isUnreadable))
    place.at(signature.secret).report('Write a public key or a certificate here, in PEM.');
  const { problem } = orProblem(() => tls && createSecureContext(tlsOf(tls, values)));
  const lacksOneHalf = Boolean(tls?.cert) !== Boolean(tls?.key);
  if (problem || lacksOneHalf)
    place
      .at(tls?.cert ?? tls?.key ?? '')
      .report('Give a certificate and its own key, both in PEM, with no passphrase.');
}
