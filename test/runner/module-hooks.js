/** Module hooks that let Node load TypeScript. Unlike tsx, they add nothing to the code, so it runs at full speed. */
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { transform } from 'esbuild';

const TESTS = new URL('..', import.meta.url).href;
const JEST_GLOBALS = new URL('jest-globals.js', import.meta.url).href;

/** Sources import "./x.js" for "./x.ts" or "./x.tsx". */
function sourceOf(url) {
  const sources = ['.ts', '.tsx'].map((extension) => url.replace(/\.js$/, extension));
  return sources.find((source) => existsSync(new URL(source))) ?? url;
}

export function resolve(specifier, context, next) {
  const path = specifier === '@jest/globals' ? JEST_GLOBALS : specifier;
  const isOurs = path === JEST_GLOBALS || (path.startsWith('.') && !context.parentURL.includes('/node_modules/'));
  if (!isOurs) return next(specifier, context);
  const url = sourceOf(new URL(path, context.parentURL).href);
  // A helper inherits the query of the test file's URL, so each file gets its own copy, with its own counters and fakes.
  return next(url.startsWith(TESTS) ? url + new URL(context.parentURL).search : url, context);
}

/** Each test file loads its helpers again. */
const compiled = new Map();

export async function load(url, context, next) {
  const extension = /^file:[^?]*\.(tsx?)(\?|$)/.exec(url)?.[1];
  if (!extension) return next(url, context);
  const path = fileURLToPath(url);
  if (!compiled.has(path)) compiled.set(path, await compile(path, extension));
  return { format: 'module', source: compiled.get(path), shortCircuit: true };
}

async function compile(path, extension) {
  const { code } = await transform(readFileSync(path, 'utf8'), {
    loader: extension,
    jsx: 'automatic',
    jsxImportSource: 'preact',
    target: `node${process.versions.node}`,
    sourcefile: path,
    sourcemap: 'inline',
    sourcesContent: false,
  });
  return code;
}
