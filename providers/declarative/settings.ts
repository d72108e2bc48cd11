/** Parses an account's `settings`: finds its definition, compiles it, and checks the other settings against it. */
import { readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { Compiled } from './compile.js';
import { type Mistake, orProblem, Place } from './mistakes.js';
import { readStamps, type Stamp, stampFor } from './resend.js';
import { type Definition, definitionSchema } from './schema.js';
import { checkKeys, readValues } from './setting-values.js';
import type { Declared, Values } from './variables.js';
import { YamlFile } from './yaml-file.js';

export type Settings = { compiled: Compiled; values: Values; file: string | undefined; stamps: Stamp[] };

/** The build does not copy YAML, so the definitions are found from the package's root. */
const SHIPPED = join(
  dirname(createRequire(import.meta.url).resolve('momogate/package.json')),
  'providers/declarative/definitions',
);

export const shippedDefinitions = (): string[] =>
  readdirSync(SHIPPED).flatMap((file) => /^([\w-]+)\.yaml$/.exec(file)?.[1] ?? []);

export const shippedSettings = (name: string): Declared =>
  definitionSchema.parse(new YamlFile(join(SHIPPED, `${name}.yaml`)).value).settings ?? {};

/**
 * The stamps that `providers certify` prints for `guard_shown`. An operation needs one only if it has `same_ref_for`
 * and cannot be queried by our reference.
 */
export const stampsEarned = ({ compiled }: Settings, baseUrl: string, shown: string[]): string[] =>
  compiled.operations
    .filter(({ name, spec, byOurRef }) => shown.includes(name) && typeof spec.create.resend === 'object' && !byOurRef)
    .flatMap(({ name }) => stampFor(compiled.definition, { operation: name, host: new URL(baseUrl).hostname }) ?? []);

/** `params` gives the file and line of a mistake that is not in the account's own file. */
type Issue = Mistake & { params?: { file: string; line: number } };

export const settings = z
  .looseObject({
    definition: z.unknown().optional().describe('The name of a shipped definition, or a whole definition.'),
    definition_file: z.string().optional().describe('A file that holds the definition.'),
    guard_shown: z.unknown().optional().describe('As `momogate providers certify` printed it.'),
  })
  .transform(({ definition, definition_file, guard_shown, ...given }, context): Settings => {
    const issues: Issue[] = [];
    const loaded = load(definition, definition_file, given, issues);
    const stamps = loaded
      ? readStamps(guard_shown, loaded.compiled.definition, new Place(issues, ['guard_shown']))
      : [];
    for (const issue of issues) context.addIssue({ code: 'custom', ...issue });
    return loaded && issues.length === 0 ? { ...loaded, stamps } : z.NEVER;
  });

function load(
  named: unknown,
  ownFile: string | undefined,
  given: Record<string, unknown>,
  issues: Issue[],
): Omit<Settings, 'stamps'> | undefined {
  const account = new Place(issues);
  const key = ownFile === undefined ? 'definition' : 'definition_file';
  const mistake = mistakeInChoice(named, ownFile);
  if (mistake) {
    account.at(key).report(mistake);
    return undefined;
  }
  const file = typeof named === 'string' ? join(SHIPPED, `${named}.yaml`) : ownFile;
  const compiled = file === undefined ? compile(named, given, account.at(key)) : compileFile(file, given, key, issues);
  if (!compiled) return undefined;
  const values = readValues(compiled, given, account);
  if (issues.length === 0) checkKeys(compiled.definition, values, account);
  return { compiled, file, values };
}

function mistakeInChoice(named: unknown, ownFile: string | undefined): string | undefined {
  const shipped = shippedDefinitions();
  if ((named === undefined) === (ownFile === undefined)) {
    return `Give either definition (one of ${shipped.join(', ')}, or a whole definition) or definition_file.`;
  }
  if (typeof named !== 'string' || shipped.includes(named)) return undefined;
  return `Write one of ${shipped.join(', ')}. For a file of your own, use definition_file.`;
}

function compileFile(file: string, given: Record<string, unknown>, key: string, issues: Issue[]): Compiled | undefined {
  const { value: yaml, problem } = orProblem(() => new YamlFile(file));
  if (!yaml)
    return void issues.push({ path: [key], message: `This file cannot be read: ${problem}. Correct the path.` });
  issues.push(...yaml.problems.map(({ line, message }) => ({ path: [key], message, params: { file, line } })));
  if (yaml.problems.length > 0) return undefined;

  const place = new Place();
  refuseExpansion(yaml.value, place);
  const compiled = compile(yaml.value, given, place);
  for (const { path, message } of place.mistakes) {
    const named = path.length > 0 ? `${path.join('.')}: ${message}` : message;
    issues.push({ path: [key, ...path], message: named, params: { file, line: yaml.lineOf(path) } });
  }
  return compiled;
}

/** `${...}` is expanded only in an account's file. In a definition file it would be sent to the provider as text. */
function refuseExpansion(value: unknown, place: Place): void {
  if (typeof value === 'string' && value.includes('${')) {
    place.report(
      '${...} works only in an account file. Put the value in its settings, and write {{ settings.NAME }} here.',
    );
  }
  if (typeof value !== 'object' || value === null) return;
  for (const [key, inner] of Object.entries(value))
    refuseExpansion(inner, place.at(Array.isArray(value) ? Number(key) : key));
}

function compile(source: unknown, given: Record<string, unknown>, place: Place): Compiled | undefined {
  const definition = place.parse(definitionSchema, source);
  return definition && new Compiled(definition, definition.settings ?? undeclared(definition, given), place);
}

/** A definition that lists no settings takes whatever the account gives, all as secrets. */
function undeclared({ callbacks }: Definition, given: Record<string, unknown>): Declared {
  const isList = (name: string) => Array.isArray(given[name]) && name !== callbacks.signature?.secret;
  return Object.fromEntries(Object.keys(given).map((name) => [name, { about: name, list: isList(name) }]));
}
