import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const FOLDERS = ['migrations', 'providers', 'scripts', 'src', 'test'];

/**
 * Compiles all the TypeScript, once for every worker, into one JSON file of code by path. Unlike tsx, it adds nothing
 * to the code, which therefore runs at full speed.
 */
export async function compileInto(file) {
  const { outputFiles } = await build({
    absWorkingDir: fileURLToPath(new URL('../..', import.meta.url)),
    entryPoints: FOLDERS.flatMap((name) => [`${name}/**/*.ts`, `${name}/**/*.tsx`]),
    // Each output is named as if it lay beside its source, so that its source map points there.
    outbase: '.',
    outdir: '.',
    write: false,
    target: `node${process.versions.node}`,
    sourcemap: 'inline',
    sourcesContent: false,
    logLevel: 'silent',
  });
  writeFileSync(file, JSON.stringify(Object.fromEntries(outputFiles.map(({ path, text }) => [path, text]))));
  return file;
}
