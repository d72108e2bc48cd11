import type { Command } from 'commander';
import { startService } from '../service/service.js';
import { type ConfigOptions, readConfig, stopOnSignal, withConfig } from './shared.js';

export function serveCommand(program: Command): void {
  withConfig(program.command('serve'))
    .description('migrate the database, then run the API and the workers; SIGHUP reloads the configuration')
    .action(async (options: ConfigOptions) => {
      const starting = startService(() => readConfig(options));
      // Before the start has finished, or an early SIGHUP would end the process.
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
