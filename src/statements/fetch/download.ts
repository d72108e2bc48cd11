/**
 * Downloads a provider's report. It can be far too large for memory, so it is saved to disk and read like an uploaded
 * file.
 */
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import axios from 'axios';
import type { Account } from '../../accounts/account.js';
import { MINUTE } from '../../domain/time.js';
import { makeScratch, removeScratch } from '../../runtime/scratch.js';
import type { Entry } from '../entries.js';
import { openStatement } from '../reader.js';

const MOST_BYTES = 2 ** 31;
const DEADLINE = 15 * MINUTE;

/** The URL is itself a credential, so no error repeats it. */
async function download(account: Account, url: string, path: string, stop: AbortSignal): Promise<void> {
  const { protocol, origin } = URL.canParse(url) ? new URL(url) : { protocol: '', origin: '' };
  if (protocol !== 'https:' && origin !== new URL(account.config.base_url).origin)
    throw new Error("The report's link is not an https URL");
  const signal = AbortSignal.any([stop, AbortSignal.timeout(DEADLINE)]);
  async function* limited(chunks: AsyncIterable<Buffer>) {
    let bytes = 0;
    for await (const chunk of chunks) {
      if ((bytes += chunk.length) > MOST_BYTES) throw new Error('it is over 2 GB');
      yield chunk;
    }
  }
  try {
    const options = { responseType: 'stream', proxy: false, maxRedirects: 0, validateStatus: null, signal } as const;
    const { status, data } = await axios.get<Readable>(url, options);
    if (status === 200) return await pipeline(data, limited, createWriteStream(path), { signal });
    data.destroy();
    throw new Error(`HTTP ${status}`);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    // oxlint-disable-next-line preserve-caught-error
    throw new Error(`The report could not be downloaded: ${code ?? message}`);
  }
}

export async function* entriesAt(account: Account, url: string, stop: AbortSignal): AsyncGenerator<Entry> {
  const folder = await makeScratch();
  try {
    const path = join(folder, 'report');
    await download(account, url, path, stop);
    for await (const entry of (await openStatement(account, path)).entries())
      yield 'aside' in entry ? entry : { ...entry, phone: undefined };
  } finally {
    await removeScratch(folder);
  }
}
