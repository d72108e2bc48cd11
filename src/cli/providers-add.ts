import { copyFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Command, Option } from 'commander';
import { declarative } from '../../providers/declarative/adapter.js';
import { shippedDefinitions, shippedSettings } from '../../providers/declarative/settings.js';
import { adapters } from '../../providers/index.js';
import { name as validName } from '../config/values.js';
import { accountTemplate, type Template } from './account-template.js';
import { CommandError } from './command-error.js';
import { type ConfigOptions, withConfig } from './options.js';
import { packageFile } from './package-file.js';

type Options = ConfigOptions & { adapter: string; mode: string };

const choices = () => [...adapters.map(({ name }) => name), ...shippedDefinitions()];

function declarativeTemplate(id: string, definition: string | undefined, mode: string): Template {
  if (definition === undefined) {
    const properties = {
      definition_file: { description: "The provider's protocol.", default: `../definitions/${id}.yaml` },
      api_key: { description: 'One line like this for each of the settings that the definition lists.' },
    };
    return accountTemplate(id, declarative, mode, { properties, required: Object.keys(properties) });
  }
  const declared = Object.entries(shippedSettings(definition));
  const properties = Object.fromEntries(
    declared.map(([name, spec]) => [
      name,
      {
        description: spec.about,
        default: spec.default,
        secret: spec.secret !== false,
        type: spec.list ? 'array' : 'string',
      } as const,
    ]),
  );
  const required = declared.flatMap(([name, spec]) => (spec.default === undefined ? name : []));
  return accountTemplate(id, declarative, mode, {
    properties: { definition: { default: definition }, ...properties },
    required: ['definition', ...required],
  });
}

function templateFor(id: string, { adapter: wanted, mode }: Options): Template {
  const adapter = adapters.find(({ name }) => name === wanted);
  return adapter && adapter.name !== declarative.name
    ? accountTemplate(id, adapter, mode)
    : declarativeTemplate(id, adapter ? undefined : wanted, mode);
}

/** A definition that is there already is kept. */
function writeSkeleton(id: string, { config }: Options): string[] {
  const file = join(config, 'definitions', `${id}.yaml`);
  mkdirSync(join(config, 'definitions'), { recursive: true });
  if (!existsSync(file)) copyFileSync(packageFile('config/skeleton.yaml'), file);
  return [
    `Describe the provider in ${file}, with docs/provider-by-yaml.md beside you.`,
    `Add samples to it, for \`momogate providers test ${id} --config ${config}\`.`,
  ];
}

function add(id: string, options: Options): void {
  if (!validName.safeParse(id).success)
    throw new CommandError("An account's id is made of letters, digits and dashes, such as mpesa-ke.");
  const file = join(options.config, 'providers', `${id}.yaml`);
  if (existsSync(file)) throw new CommandError(`${file} exists already. Edit it, or choose another id.`);
  const { text, secretFiles } = templateFor(id, options);
  mkdirSync(join(options.config, 'providers'), { recursive: true });
  mkdirSync(join(options.config, 'secrets'), { recursive: true, mode: 0o700 });
  writeFileSync(file, text);
  const steps = [
    ...(options.adapter === declarative.name ? writeSkeleton(id, options) : []),
    `Fill in ${file}.`,
    ...secretFiles.map((secret) => `Put the secret of that name in ${join(options.config, secret)}.`),
    `Add ${id} to an app's "providers" in gateway.yaml.`,
    `Run \`momogate config check --config ${options.config}\`, then start the gateway or send it SIGHUP.`,
    `\`momogate providers list --config ${options.config}\` shows the callback URL to give the provider.`,
  ];
  console.log(`Wrote ${file}. Next:\n${steps.map((step, index) => `  ${index + 1}. ${step}`).join('\n')}`);
}

export function providersAddCommand(providers: Command): void {
  withConfig(providers.command('add'))
    .description('write a commented account file')
    .argument('<id>', "the account's id, such as mpesa-ke")
    .addOption(
      new Option('--adapter <name>', 'an adapter, or a shipped definition').choices(choices()).makeOptionMandatory(),
    )
    .addOption(new Option('--mode <mode>').choices(['test', 'live']).default('test'))
    .action(add);
}
