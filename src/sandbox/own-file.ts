import { dirname, resolve } from 'node:path';
import { visit } from 'yaml';
import type { ZodType } from 'zod';
import { ConfigError } from '../config/load.js';
import { type Mistake, readYaml, YamlFile } from '../config/yaml-file.js';

/**
 * One of the user's own configuration files. An unset environment variable is reported only if the sandbox needs its
 * value, so the user does not have to supply real credentials.
 */
export class OwnFile {
  private readonly unset: Mistake[] = [];
  private readonly yaml: YamlFile;

  constructor(readonly file: string) {
    this.yaml = new YamlFile(file, this.unset, process.env);
    if (this.yaml.value === undefined) throw new ConfigError(this.unset);
  }

  /** Checks the whole file, or only `value`, which is at the path `at`. An unset variable reads as empty text. */
  parse<Output>(schema: ZodType<Output>, at: string[] = [], value = this.yaml.value): Output {
    const before = this.unset.length;
    const parsed = this.yaml.parse(schema, value, at);
    if (parsed !== undefined) return parsed;
    // YamlFile adds no second mistake for a line with an unset variable. If it added none, the unset variables are the
    // cause.
    throw new ConfigError(this.unset.length > before ? this.unset.slice(before) : this.unset);
  }

  /** The file's content with each `${...}` unexpanded, so that the sandbox's copy does not reveal those secrets. */
  asWritten(): Record<string, unknown> {
    const { document } = readYaml(this.file);
    const fromAnywhere = (_: string, path: string) => `\${file:${resolve(dirname(this.file), path)}}`;
    visit(document, {
      Scalar(_, node) {
        if (typeof node.value === 'string') node.value = node.value.replace(/\$\{file:([^}]*)\}/g, fromAnywhere);
      },
    });
    return document.toJS();
  }

  /** Finds the line of this file that caused a mistake in the sandbox's copy of it. */
  trace({ key = '', message }: Mistake): Mistake[] {
    const unset = this.unset.filter((one) => one.key === key);
    if (unset.length > 0) return unset;
    const found: Mistake[] = [];
    const path = key.match(/\[\d+\]|[^.[]+/g)?.map((part) => (part.startsWith('[') ? Number(part.slice(1, -1)) : part));
    new YamlFile(this.file, found, process.env).complain(path ?? [], message);
    return [found.find((one) => one.key === key) ?? { file: this.file, key, message }];
  }
}
