import { readFileSync } from 'node:fs';
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from 'yaml';
import type { Path } from './mistakes.js';

type Problem = { line: number; message: string };

/** A definition or samples file. Numbers such as `00` and `1.50` stay as typed, and a key with no value is dropped. */
export class YamlFile {
  readonly problems: Problem[] = [];
  readonly value: unknown;
  private readonly lines = new LineCounter();
  private readonly document: Document;

  /** Throws if the file cannot be read. */
  constructor(readonly name: string) {
    const options = { lineCounter: this.lines, prettyErrors: false, merge: true, logLevel: 'error' } as const;
    this.document = parseDocument(readFileSync(name, 'utf8'), options);
    for (const { pos, message } of this.document.errors) this.note(pos[0], `This is not valid YAML: ${message}.`);
    visit(this.document, {
      // YAML reads an unquoted `{{ name }}` as a pair whose key is a table. That pair is kept, so that it is reported
      // later.
      Pair: (_, { key, value }) =>
        isScalar(key) && (isScalar(value) ? value.value : value) === null ? visit.REMOVE : undefined,
      Scalar: (_, node) => {
        if (typeof node.value === 'number') node.value = node.source;
      },
      Alias: (_, node) => {
        if (!node.resolve(this.document)) this.note(node.range?.[0], `Mark a value above with &${node.source}.`);
      },
    });
    this.value = this.problems.length === 0 ? this.document.toJS() : undefined;
  }

  /** The line of the key at `path`, or of the nearest one above it that exists. */
  lineOf(path: Path): number {
    let node: unknown = this.document.contents;
    let marker = node;
    for (const step of path) {
      const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && `${key.source}` === step) : undefined;
      node = isSeq(node) ? node.items[Number(step)] : pair?.value;
      marker = pair?.key ?? node ?? marker;
    }
    return this.lineAt(isNode(marker) ? marker.range?.[0] : 0);
  }

  private note(offset: number | undefined, message: string): void {
    this.problems.push({ line: this.lineAt(offset), message });
  }

  private lineAt(offset = 0): number {
    return Math.max(1, this.lines.linePos(offset).line);
  }
}
