import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** A file that ships with the package. */
export const packageFile = (path: string): string =>
  join(dirname(createRequire(import.meta.url).resolve('momogate/package.json')), path);
