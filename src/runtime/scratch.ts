/** Folders for uploads and providers' reports while they are read. Such files name people, and are not sealed. */
import { lstat, mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { HOUR } from '../domain/time.js';

const PREFIX = 'momogate-scratch-';
/** Longer than any file is in use, since the folder may be another instance's. */
const ABANDONED_AFTER = 6 * HOUR;

/** Only this user can read the folder. */
export const makeScratch = (): Promise<string> => mkdtemp(join(tmpdir(), PREFIX));

export const removeScratch = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true });

/** A process that is killed leaves its folders behind. */
export async function removeAbandonedScratch(): Promise<void> {
  for (const name of await readdir(tmpdir()).catch(() => [])) {
    if (!name.startsWith(PREFIX)) continue;
    const folder = join(tmpdir(), name);
    const found = await lstat(folder).catch(() => undefined);
    const isOurs = found?.uid === (process.getuid?.() ?? found?.uid);
    if (found && isOurs && Date.now() - found.mtimeMs > ABANDONED_AFTER) await removeScratch(folder);
  }
}
