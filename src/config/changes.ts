/** What differs between two configurations, in words that hold no secret. */
import { existsSync, readFileSync } from 'node:fs';
import { digest } from '../domain/ids.js';
import type { Config } from './load.js';

/** A setting is compared by the digests of its values. `shown` is their text, and is left out for a secret. */
type Setting = { digests: string[]; shown?: string; isList?: boolean };

/** By path, such as `apps.remit.webhook.url`. */
export type Snapshot = Record<string, Setting>;

/** These settings rightly differ from one instance to the next, so only whether they are set is compared. */
const OF_ONE_INSTANCE = /^(host|port|admin\.port|database_url)$/;

const SECRET_NAME = /secret|key|pass|token|credential/i;

const isBlock = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

/** Only a URL's origin is shown, because its path or query can be a secret, as in a Slack webhook. */
function inWords(value: unknown): string {
  const url = String(value).includes('://') && URL.parse(String(value).trim());
  if (!url) return String(value).includes('://') ? 'a URL' : String(value);
  return url.href === `${url.origin}/` ? url.origin : `${url.origin}/…`;
}

function settingOf(value: unknown, isSecret: boolean): Setting {
  const values: unknown[] = [value].flat();
  const digests = values.map((one) => digest(JSON.stringify(one)));
  return isSecret
    ? { digests, isList: Array.isArray(value) }
    : { digests, shown: values.map(inWords).join(', ') || 'none' };
}

/** The items of a list go by their ids where they have them, so that adding one does not seem to change the rest. */
function flatten(path: string, value: unknown): [string, Setting][] {
  if (value === undefined) return [];
  if (OF_ONE_INSTANCE.test(path)) return [[path, { digests: [] }]];
  if (!isBlock(value) || (Array.isArray(value) && !value.some(isBlock))) return [[path, settingOf(value, false)]];
  return Object.entries(value).flatMap(([key, inner]): [string, Setting][] => {
    const name = Array.isArray(value) && isBlock(inner) && typeof inner.id === 'string' ? inner.id : key;
    const innerPath = path ? `${path}.${name}` : name;
    return SECRET_NAME.test(key) ? [[innerPath, settingOf(inner, true)]] : flatten(innerPath, inner);
  });
}

/** Any of an adapter's settings could be a secret, so none is shown. One that names a file is compared by its content. */
function settingsOf(path: string, settings: Record<string, unknown>): [string, Setting][] {
  return Object.entries(settings).map(([name, value]) => {
    const content =
      name.endsWith('_file') && typeof value === 'string' && existsSync(value) ? readFileSync(value, 'utf8') : value;
    return [`${path}.settings.${name}`, settingOf(content, true)];
  });
}

export function snapshotOf({ written, accounts }: Config): Snapshot {
  const ofAccounts = accounts.flatMap(({ id, written: file, rawSettings }) => [
    ...flatten(`providers.${id}`, { ...file, settings: undefined }),
    ...settingsOf(`providers.${id}`, rawSettings),
  ]);
  return Object.fromEntries([...flatten('', written), ...ofAccounts]);
}

function difference(before: Setting | undefined, after: Setting | undefined): string | undefined {
  if (!after) return 'removed';
  if (!before) return after.shown === undefined ? 'set' : `set to ${after.shown}`;
  if (before.digests.join() === after.digests.join()) return undefined;
  if (before.shown !== after.shown) return `changed from ${before.shown} to ${after.shown}`;
  if (!after.isList) return 'changed';
  const missing = (from: Setting, of: Setting) => of.digests.filter((one) => !from.digests.includes(one)).length;
  const [added, removed] = [missing(before, after), missing(after, before)];
  return [added && `${added} added`, removed && `${removed} removed`].filter(Boolean).join(', ') || 'reordered';
}

export function changesBetween(before: Snapshot, after: Snapshot): string[] {
  return Object.keys({ ...before, ...after }).flatMap((path) => {
    const words = difference(before[path], after[path]);
    return words ? `${path}: ${words}` : [];
  });
}
