import axios from 'axios';
import type { Config } from '../config/load.js';
import { SECOND } from '../domain/time.js';

/** Counts of an account's callbacks: those that found no transfer, and those whose proof or source was refused. */
export type Tally = { accepted: number; refused: number };

const SAMPLE = /^momogate_callbacks_total\{account="([^"]*)",outcome="([^"]*)"\} (\d+)$/gm;

async function readTally({ admin }: Config, id: string): Promise<Tally | undefined> {
  if (!admin) return undefined;
  const host = ['0.0.0.0', '::'].includes(admin.host) ? 'localhost' : admin.host.replace(/.*:.*/, '[$&]');
  const reply = await axios
    .get<string>(`http://${host}:${admin.port}/metrics`, { proxy: false, timeout: 5 * SECOND, responseType: 'text' })
    .catch(() => undefined);
  if (!reply) return undefined;
  const count = (...outcomes: string[]) =>
    [...reply.data.matchAll(SAMPLE)]
      .filter(([, account, outcome = '']) => account === id && outcomes.includes(outcome))
      .reduce((total, [, , , value]) => total + Number(value), 0);
  return { accepted: count('unmatched'), refused: count('invalid_signature', 'source_not_allowed') };
}

/**
 * Returns a function that counts a running gateway's callbacks from now on. Its metrics are the only way to see a
 * callback that it refused, or one that it stored in the embedded database.
 */
export async function followTally(config: Config, id: string): Promise<() => Promise<Tally | undefined>> {
  const before = await readTally(config, id);
  return async () => {
    const now = before && (await readTally(config, id));
    return before && now && { accepted: now.accepted - before.accepted, refused: now.refused - before.refused };
  };
}
