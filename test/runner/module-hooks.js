/** Module hooks that let Node load TypeScript, from the code that compile.js made for this run. */
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const TESTS = new URL('..', import.meta.url).href;
const COMPILED = JSON.parse(readFileSync(process.env.TEST_COMPILED, 'utf8'));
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

export function load(url, context, next) {
  if (!/^file:[^?]*\.tsx?(\?|$)/.test(url)) return next(url, context);
  return { format: 'module', source: COMPILED[fileURLToPath(url).replace(/tsx?$/, 'js')], shortCircuit: true };
}
