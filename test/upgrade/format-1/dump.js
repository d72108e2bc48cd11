import { readFileSync } from 'node:fs';
import { brotliDecompressSync } from 'node:zlib';

/** What release 0.1.0 left behind. `record.js` made it, and says what is in it. */
export const dump = JSON.parse(brotliDecompressSync(readFileSync(new URL('dump.json.br', import.meta.url))).toString());
