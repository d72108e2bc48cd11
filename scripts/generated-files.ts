import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { openApiDocument } from '../src/api/contract/openapi.js';
import { clientTypes } from './client-types.js';
import { integratingTables, providerTables, referenceTables } from './doc-tables.js';
import { editorSchemas } from './editor-schemas.js';

const CLIENT_TYPES = 'src/client/types.ts';

function formatted(path: string, input: string): string {
  const biome = createRequire(import.meta.url).resolve('@biomejs/biome/bin/biome');
  return execFileSync(process.execPath, [biome, 'format', `--stdin-file-path=${path}`], { input, encoding: 'utf8' });
}

/** The page, with each table put between its markers. The rest of the page is written by hand. */
function withTables(path: string, tables: Record<string, string>): string {
  const filled = Object.entries(tables).reduce(
    (page, [name, table]) => {
      const [opening, closing] = [`<!-- generated: ${name} -->`, '<!-- end -->'];
      const place = new RegExp(`${opening}.*?${closing}`, 's');
      if (!place.test(page)) throw new Error(`${path} has no place for a table. Add ${opening}${closing}.`);
      return page.replace(place, () => [opening, table, closing].join('\n\n'));
    },
    readFileSync(path, 'utf8'),
  );
  return formatted(path, filled);
}

/** What each generated file should hold, by its path from the repository's root. */
export function generatedFiles(): Record<string, string> {
  const schemas = Object.entries(editorSchemas()).map(([name, schema]) => [
    `config/schemas/${name}.schema.json`,
    formatted(`${name}.json`, JSON.stringify(schema)),
  ]);
  return {
    [CLIENT_TYPES]: formatted(CLIENT_TYPES, clientTypes(openApiDocument('/'))),
    ...Object.fromEntries(schemas),
    'docs/api-reference.md': withTables('docs/api-reference.md', referenceTables()),
    'docs/integrating.md': withTables('docs/integrating.md', integratingTables()),
    'docs/providers.md': withTables('docs/providers.md', providerTables()),
  };
}
