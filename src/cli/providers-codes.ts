import type { Command } from 'commander';
import { blocksToPaste, HOW_TO_MAP, listCodes, meaningInWords, type UnlistedCode } from '../codes/list.js';
import { checkAccount, withGateway } from './gateway.js';
import { type JsonOptions, withJson } from './options.js';
import { printJson, printTable } from './output.js';

function printCodes(codes: UnlistedCode[]): void {
  printTable(
    codes.map((one) => ({
      provider: one.provider,
      code: one.code,
      seen: `${one.count}`,
      waiting: `${one.waiting}`,
      first: one.first_seen.toISOString(),
      last: one.last_seen.toISOString(),
      meaning: meaningInWords(one),
    })),
  );
  for (const { provider, code, seen_in } of codes) {
    console.log(`\n${code} at ${provider}`);
    for (const { place, explanation, sample, transfer_id } of seen_in) {
      console.log(`  ${place}: ${explanation}`);
      if (sample) console.log(`    ${sample}`);
      if (transfer_id) console.log(`    Last seen on ${transfer_id}, whose timeline has the provider's own words.`);
    }
  }
  const blocks = blocksToPaste(codes);
  if (blocks.length > 0) console.log(`\n${[HOW_TO_MAP, ...blocks].join('\n\n')}`);
}

export function providersCodesCommand(providers: Command): void {
  withJson(providers.command('codes'))
    .description('list the statuses, codes and replies that adapters could not read')
    .option('--provider <id>', 'only this account')
    .action((options: JsonOptions & { provider?: string }) =>
      withGateway(options, async (gateway) => {
        await checkAccount(gateway, options.provider);
        const codes = await listCodes(gateway, options.provider);
        if (options.json) printJson({ data: codes });
        else if (codes.length === 0) console.log('No unlisted code has been met.');
        else printCodes(codes);
      }),
    );
}
