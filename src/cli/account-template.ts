/** A commented account file, written from the adapter's own description of its settings. */
import { z } from 'zod';
import { isSecretSetting } from '../accounts/redactor.js';
import type { Adapter } from '../adapter/contract.js';

type Schema = z.core.JSONSchema.JSONSchema;

export type Template = { text: string; secretFiles: string[] };

const settingsSchemaOf = (adapter: Adapter): Schema =>
  z.toJSONSchema(adapter.settings, { io: 'input', unrepresentable: 'any' });

const OPTIONAL_KEYS = `
# base_url: https://example.com   # by default the provider's own for this mode
# enabled: false                  # stops new transfers, while open ones finish
# country: KE                     # reads national phone spellings
# incoming_app: remit             # is credited with payments that nobody here started
# limits: { per_second: 20, concurrent: 10 }
# allowed_sources: [192.0.2.0/24] # callbacks from any other address are refused
`;

/** Secrets go in files and not in environment variables, because a reload can read a file again. */
function linesFor(schema: Schema, path: string[], needed: boolean, secretFiles: string[]): string[] {
  const indent = '  '.repeat(path.length);
  return Object.entries((schema.properties ?? {}) as Record<string, Schema>).flatMap(([name, setting]) => {
    const required = needed && schema.required?.includes(name) === true;
    const choices = setting.enum ? ` One of: ${setting.enum.join(', ')}.` : '';
    const about = setting.description ? [`${indent}# ${setting.description}${choices}`] : [];
    const key = `${required ? '' : '# '}${name}:`;
    if (setting.properties)
      return [...about, indent + key, ...linesFor(setting, [...path, name], required, secretFiles)];
    const file = `secrets/${[...path, name].join('.')}`;
    const looksSecret = isSecretSetting(name) && !setting.enum && setting.type !== 'boolean' && !name.endsWith('_file');
    const secret = setting.secret ?? looksSecret;
    if (secret && required) secretFiles.push(file);
    const value = secret ? `"\${file:../${file}}"` : JSON.stringify(setting.default ?? '');
    return [
      ...about,
      `${indent}${key} ${setting.type === 'array' && setting.default === undefined ? `[${value}]` : value}`,
    ];
  });
}

export function accountTemplate(
  id: string,
  adapter: Adapter,
  mode: string,
  schema = settingsSchemaOf(adapter),
): Template {
  const secretFiles: string[] = [];
  const text = `# The account "${id}". \`momogate config check\` tells what is still missing, and SIGHUP loads it.
# Set-up notes: providers/${adapter.name}/README.md in the momogate package.
adapter: ${adapter.name}
mode: ${mode}
settings:
${linesFor(schema, [id], true, secretFiles).join('\n')}
${OPTIONAL_KEYS}`;
  return { text, secretFiles };
}
