import type { Command } from 'commander';
import { startService } from '../service/service.js';
import { readConfig } from './gateway.js';
import { type ConfigOptions, withConfig } from './options.js';
import { stopOnSignal } from './signals.js';

export function addCommands(program: Command): void {
  withConfig(program.command('serve'))
    .description('migrate the database, then run the API and the workers; SIGHUP reloads the configuration')
    .action(async (options: ConfigOptions) => {
      const starting = startService(() => readConfig(options));
      // The handler is added before the start has finished, because an unhandled SIGHUP would end the process.
      process.on(
        'SIGHUP',
        () =>
          void starting.then(
            (service) => service.reload(),
            () => undefined,
          ),
      );
      const service = await starting;
      service.gateway.signals.on('outdated', () => (process.exitCode = 1));
      stopOnSignal(() => service.stop());
    });
}
