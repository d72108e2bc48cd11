/** Import this first, and TypeScript can then be imported dynamically, with its own line numbers in stack traces. */
import { register } from 'node:module';

process.setSourceMapsEnabled(true);
register('./module-hooks.js', import.meta.url);
