import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { parseDocument, visit } from 'yaml';
import type { ZodType } from 'zod';
import { ConfigError } from '../config/load.js';
import { type Mistake, YamlFile } from '../config/yaml-file.js';
import { withoutInvisible } from '../domain/pasted.js';

/** One of the user's own configuration files. A variable that is not set is no mistake until the sandbox needs it. */
export class OwnFile {
  private readonly unset: Mistake[] = [];
  private readonly yaml: YamlFile;

  constructor(readonly file: string) {
    this.yaml = new YamlFile(file, this.unset, process.env);
    if (this.yaml.value === undefined) throw new ConfigError(this.unset);
  }

  /** Checks the whole file or, with `at`, the `value` that stands there. An unset variable reads as empty text. */
  parse<Output>(schema: ZodType<Output>, at: string[] = [], value = this.yaml.value): Output {
    const before = this.unset.length;
    const parsed = this.yaml.parse(schema, value, at);
    if (parsed !== undefined) return parsed;
    // No complaint is made of a line that has an unset variable.
    throw new ConfigError(this.unset.length > before ? this.unset.slice(before) : this.unset);
  }

  /** The file with each `${...}` left in, so that a copy of it holds no secret that it does not hold itself. */
  asWritten(): Record<string, unknown> {
    const document = parseDocument(withoutInvisible(readFileSync(this.file, 'utf8')), {
      merge: true,
      logLevel: 'error',
    });
    const fromAnywhere = (_: string, path: string) => `\${file:${resolve(dirname(this.file), path)}}`;
    visit(document, {
      Scalar(_, node) {
        if (typeof node.value === 'number') node.value = node.source;
        if (typeof node.value === 'string') node.value = node.value.replace(/\$\{file:([^}]*)\}/g, fromAnywhere);
      },
    });
    return document.toJS();
  }

  /** Where a mistake in the sandbox's copy stands in this file. */
  trace({ key = '', message }: Mistake): Mistake[] {
    const unset = this.unset.filter((one) => one.key === key);
    if (unset.length > 0) return unset;
    const found: Mistake[] = [];
    const path = key.match(/\[\d+\]|[^.[]+/g)?.map((part) => (part.startsWith('[') ? Number(part.slice(1, -1)) : part));
    new YamlFile(this.file, found, process.env).complain(path ?? [], message);
    return [found.find((one) => one.key === key) ?? { file: this.file, key, message }];
  }
}
