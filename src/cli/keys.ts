import type { Command } from 'commander';
import { NO_KEY } from '../db/keyring.js';
import { SECOND } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import { rotateKeys } from '../service/rotate-keys.js';
import { PLACE_NAMES, type Step } from '../upkeep/resealing.js';
import { COMMAND_LINE, withGateway } from './gateway.js';
import { type JsonOptions, withJson } from './options.js';
import { printJson, printTable } from './output.js';

const PROGRESS_EVERY = 5 * SECOND;

function progressPrinter(): (step: Step, resealed: number) => void {
  let last = { topic: '', at: 0 };
  return (step, resealed) => {
    const topic = step.state === 'working' ? step.place : step.state;
    if (topic === last.topic && performance.now() - last.at < PROGRESS_EVERY) return;
    last = { topic, at: performance.now() };
    const part = `${PLACE_NAMES.indexOf(topic) + 1} of ${PLACE_NAMES.length}`;
    console.error(
      step.state === 'working'
        ? `Sealing ${topic} (${part}): ${resealed} value(s) so far.`
        : 'Waiting until no instance seals under an older key.',
    );
  };
}

async function rotate(gateway: Gateway, { json }: JsonOptions): Promise<void> {
  const rotation = await rotateKeys(gateway, COMMAND_LINE, progressPrinter());
  if (json) return printJson(rotation);
  console.log(`Sealed ${rotation.resealed} value(s) again. All stored data is now under key ${rotation.key}.`);
  console.log('Any other key can leave data_keys. Keep a copy of it for as long as you keep backups made before now.');
}

async function list({ database }: Gateway, { json }: JsonOptions): Promise<void> {
  const inUse = (await database.query<{ id: string }>('select id from keys_in_use')).map(({ id }) => id);
  const keys = database.keyring.keys.flatMap(({ id }) => (id === NO_KEY.id ? [] : { id, needed: inUse.includes(id) }));
  const unsealed = inUse.includes(NO_KEY.id);
  if (json) return printJson({ keys, unsealed });
  printTable(
    keys.map(({ id, needed }, index) => ({ key: id, use: index === 0 ? 'seals' : needed ? 'needed' : 'spare' })),
  );
  console.log(unsealed ? 'Some stored data is not sealed yet.' : 'All stored data is sealed.');
}

export function addCommands(program: Command): void {
  const keys = program.command('keys').description('list and rotate the keys that seal stored data');
  withJson(keys.command('list'))
    .description('show which of data_keys the stored data needs, and whether all of it is sealed')
    .action((options: JsonOptions) => withGateway(options, (gateway) => list(gateway, options)));
  withJson(keys.command('rotate'))
    .description('seal all stored data under the first of data_keys')
    .action((options: JsonOptions) => withGateway(options, (gateway) => rotate(gateway, options)));
}
