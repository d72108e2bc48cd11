import type { z } from 'zod';

export type Path = (string | number)[];
export type Mistake = { path: Path; message: string };

/** A place in a YAML document. Mistakes are collected rather than thrown, so that one run reports them all. */
export class Place {
  constructor(
    readonly mistakes: Mistake[] = [],
    readonly path: Path = [],
  ) {}

  at(...keys: Path): Place {
    return new Place(this.mistakes, [...this.path, ...keys]);
  }

  report(message: string): void {
    this.mistakes.push({ path: this.path, message });
  }

  /** Returns undefined, and reports each mistake, if the value does not fit the schema. */
  parse<Value>(schema: z.ZodType<Value>, value: unknown): Value | undefined {
    const { data, error } = schema.safeParse(value, { reportInput: true, error: explain });
    for (const issue of error?.issues ?? []) this.reportIssue(issue);
    return data;
  }

  private reportIssue(issue: z.core.$ZodIssue): void {
    const place = this.at(...(issue.path as Path));
    if (issue.code === 'unrecognized_keys') {
      for (const key of issue.keys) place.at(key).report(`Unknown key "${key}". ${issue.message}`);
      return;
    }
    // A union fails once for each branch. Only the branch whose shape the author used has a helpful message.
    const meant = issue.code === 'invalid_union' ? issue.errors.filter((branch) => !branch.some(isOtherShape)) : [];
    if (meant.length !== 1) return place.report(issue.message);
    for (const inner of meant.flat()) place.reportIssue(inner);
  }
}

const isOtherShape = ({ path, code }: z.core.$ZodIssue): boolean =>
  path.length === 0 && ['invalid_type', 'invalid_value', 'invalid_union'].includes(code);

/** YAML reads an unquoted `{{ amount }}` as a table whose one key is the table `{ amount }`. */
export const isUnquotedTemplate = (value: unknown): boolean =>
  typeof value === 'object' && value !== null && Object.keys(value).some((key) => key.startsWith('{'));

export const QUOTE_IT = 'Put quotes round a value that starts with {{, as in "{{ amount }}".';

const SHAPES: Record<string, string> = {
  string: 'text',
  boolean: 'true or false',
  array: 'a list, such as [a, b]',
  object: 'a table of keys and values',
  record: 'a table of keys and values',
};

function explain(issue: z.core.$ZodRawIssue): string | undefined {
  if (isUnquotedTemplate(issue.input)) return QUOTE_IT;
  const missing = issue.input === undefined ? 'This key is missing. ' : '';
  switch (issue.code) {
    case 'unrecognized_keys':
      return `The keys allowed here are: ${Object.keys((issue.inst as z.ZodObject).shape).join(', ')}.`;
    case 'invalid_value':
      return `${missing}Write one of: ${issue.values.map(String).join(', ')}.`;
    case 'invalid_type':
      return `${missing}Write ${SHAPES[issue.expected] ?? issue.expected} here.`;
    case 'too_small':
      return 'This is empty. Give it a value, or remove it.';
    default:
      return undefined;
  }
}

/** A value, or the reason why there is none. */
export type Found<Value = string> = { value?: Value | undefined; problem?: string };

export function orProblem<Value>(work: () => Value | undefined): Found<Value> {
  try {
    return { value: work() };
  } catch (error) {
    return { problem: (error as Error).message };
  }
}
