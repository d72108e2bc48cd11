import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { type Document, isMap, isNode, isPair, isScalar, isSeq, LineCounter, parseDocument, visit } from 'yaml';
import type { z } from 'zod';
import { withoutInvisible } from '../domain/text.js';

export type Mistake = { file: string; line?: number | undefined; key?: string; message: string };

export const describeMistake = ({ file, line, key, message }: Mistake): string =>
  `${file}${line ? `:${line}` : ''}: ${key ? `${key}: ` : ''}${message}`;

type Path = readonly PropertyKey[];

const keyOf = (path: Path): string =>
  path.map((part, index) => (typeof part === 'number' ? `[${part}]` : `${index ? '.' : ''}${String(part)}`)).join('');

const SHAPES: Record<string, string> = {
  array: 'a list, such as [first, second]',
  object: 'a block of keys',
  record: 'a block of keys',
  string: 'one value (in quotes if it has {, [, : or # in it)',
  boolean: 'true or false',
};

/** Damage that editors and chat windows do to a file, each with its fix. The parser's own messages do not name these. */
const SLIPS: [RegExp, string][] = [
  [/^```/m, 'Remove the ``` lines around it.'],
  [/\r(?!\n)/, 'Save it as UTF-8, with LF or CRLF line ends.'],
];
const USUAL_FIX =
  'Indent with spaces, give each key once, put quotes around a value that has {, [, : or # in it, and save as UTF-8.';

/**
 * The keys that count as left out when they have no value, since that loosens nothing. Any other may be a limit or a
 * guard, which must not vanish because its value was forgotten.
 */
const MAY_BE_EMPTY = [
  /^(host|port|admin|data_dir|database_pool|prepared_statements|provider_timeout|log_level|country|incoming_app)$/,
  /^(reconcile|statement)(\.|$)/,
  /^(routes|routes\[\d+\]\.fallbacks|codes|settings)$/,
  /^settings\.(?!.*(webhook|callback|sign|hash|public_key|allow|limit))/,
];

/** The path of the last node, given all its ancestors before it. */
const pathOf = (nodes: readonly unknown[]): Path =>
  nodes.flatMap((node, depth): Path => {
    if (isSeq(node)) return [node.items.indexOf(nodes[depth + 1])];
    return isPair(node) && isScalar(node.key) ? [String(node.key.value)] : [];
  });

/** Messages never quote the value, which may be a secret. */
function explain(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type':
      return issue.input === undefined
        ? 'is missing. Add it.'
        : `must be ${SHAPES[issue.expected] ?? `a ${issue.expected}`}.`;
    case 'invalid_value':
      return `${issue.input === undefined ? 'is missing. Add' : 'must be'} one of: ${issue.values.join(', ')}.`;
    case 'too_small':
      return issue.minimum === 1 && issue.origin !== 'number' ? 'is empty. Give it a value.' : undefined;
    case 'unrecognized_keys': {
      const known = Object.keys((issue.inst as z.ZodObject | undefined)?.shape ?? {});
      return `is not a known key. Check its spelling and indent${known.length ? `; the keys here are ${known.join(', ')}` : ''}.`;
    }
    default:
      return undefined;
  }
}

/** Parses a configuration file, and leaves each `${...}` as it is. Throws if the file cannot be read. */
export function readYaml(file: string, lineCounter?: LineCounter): { source: string; document: Document.Parsed } {
  // Text that is copied from a web page has no-break spaces, which YAML would take for letters.
  const source = withoutInvisible(readFileSync(file, 'utf8')).replace(/\p{Zs}/gu, ' ');
  // Pretty errors would quote the line, and with it perhaps a secret.
  const document = parseDocument(source, { lineCounter, prettyErrors: false, merge: true, logLevel: 'error' });
  visit(document, {
    Scalar(_, node) {
      // Numbers are kept as text, so that a short code keeps its leading zero and an amount never becomes a float.
      if (typeof node.value === 'number') node.value = node.source;
    },
  });
  return { source, document };
}

/** A configuration file, which can say on which line a key stands. Mistakes are collected, so that all are reported. */
export class YamlFile {
  /** Undefined where the file could not be read. */
  readonly value: unknown;
  private readonly lines = new LineCounter();
  private readonly document: Document | undefined;
  /** Lines that already have a mistake. The schema would only report it again in other words. */
  private readonly faultyLines = new Set<number | undefined>();

  constructor(
    readonly file: string,
    private readonly mistakes: Mistake[],
    private readonly environment: NodeJS.ProcessEnv,
  ) {
    try {
      const { source, document } = readYaml(file, this.lines);
      const [error] = document.errors;
      if (error) {
        const [, fix = USUAL_FIX] = SLIPS.find(([slip]) => slip.test(source)) ?? [];
        const message = `is not valid YAML (${error.code.toLowerCase().replaceAll('_', ' ')}). ${fix}`;
        mistakes.push({ file, line: this.lines.linePos(error.pos[0]).line, message });
        return;
      }
      this.document = document;
      this.expand(document);
      this.value = document.toJS() ?? {};
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      mistakes.push({ file, message: code === 'ENOENT' ? 'does not exist. `momogate init` writes one.' : message });
    }
  }

  complain(path: Path, message: string): void {
    const line = this.lineOf(path);
    if (!this.faultyLines.has(line)) this.mistakes.push({ file: this.file, line, key: keyOf(path), message });
  }

  /** Checks `value`, which stands at `prefix` in the file. */
  parse<Output>(schema: z.ZodType<Output>, value: unknown, prefix: Path = []): Output | undefined {
    if (this.value === undefined) return undefined;
    const result = schema.safeParse(value, { error: explain });
    for (const issue of result.error?.issues ?? []) {
      const path = [...prefix, ...issue.path];
      const elsewhere = issue.code === 'custom' && issue.params?.file ? (issue.params as Mistake) : undefined;
      if (elsewhere) this.mistakes.push({ file: elsewhere.file, line: elsewhere.line, message: issue.message });
      else if (issue.code === 'unrecognized_keys')
        for (const key of issue.keys) this.complain([...path, key], issue.message);
      else this.complain(path, issue.message);
    }
    return result.data;
  }

  private lineAt(node: unknown): number | undefined {
    return isNode(node) && node.range ? this.lines.linePos(node.range[0]).line : undefined;
  }

  /** The line of the key or, where it is missing, of the nearest block that should have it. */
  private lineOf(path: Path): number | undefined {
    if (path.length === 0) return 1;
    const parent = path.length > 1 ? this.document?.getIn(path.slice(0, -1), true) : this.document?.contents;
    const pair = isMap(parent) ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1)) : undefined;
    return this.lineAt(pair?.key ?? this.document?.getIn(path, true)) ?? this.lineOf(path.slice(0, -1));
  }

  /** Deals with keys that have no value, and fills in each `${VARIABLE}` and `${file:PATH}`. */
  private expand(document: Document): void {
    visit(document, {
      Pair: (_, pair, ancestors) => {
        if (!isScalar(pair.key) || (isScalar(pair.value) ? pair.value.value : pair.value) !== null) return undefined;
        const key = keyOf(pathOf([...ancestors, pair]));
        if (MAY_BE_EMPTY.some((harmless) => harmless.test(key))) return visit.REMOVE;
        this.reject(key, this.lineAt(pair.key), 'has no value. Give it one, or remove the key if you do not need it.');
        return undefined;
      },
      Scalar: (role, node, ancestors) => {
        if (role === 'key' || typeof node.value !== 'string') return;
        const key = keyOf(pathOf([...ancestors, node]));
        const expanded = node.value.replace(/\$\{([^}]*)\}/g, (_, name: string) =>
          this.lookUp(name, key, this.lineAt(node)),
        );
        node.value = /^settings\.\w+_file$/.test(key) ? resolve(dirname(this.file), expanded) : expanded;
      },
    });
  }

  private reject(key: string, line: number | undefined, message: string): void {
    this.mistakes.push({ file: this.file, line, key, message });
    this.faultyLines.add(line);
  }

  private lookUp(name: string, key: string, line: number | undefined): string {
    const fail = (message: string) => {
      this.reject(key, line, message);
      return '';
    };
    if (!name.startsWith('file:')) {
      return (
        withoutInvisible(this.environment[name] ?? '') ||
        fail(`the environment variable ${name} is not set, or is empty. Set it.`)
      );
    }
    const path = resolve(dirname(this.file), name.slice('file:'.length));
    try {
      return (
        withoutInvisible(readFileSync(path, 'utf8')).trim() || fail(`the file ${path} is empty. Put the value in it.`)
      );
    } catch (error) {
      return fail(
        `the file ${path} cannot be read (${(error as NodeJS.ErrnoException).code}). Check its path and permissions.`,
      );
    }
  }
}
