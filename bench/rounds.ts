/** Rounds of callbacks, each of which settles a transfer of its own. */
import { figure, median, percentile, table } from './figures.js';
import { flood } from './load.js';
import { collectionCallback } from './paystack.js';
import type { Rig } from './rig.js';
import type { Server } from './server.js';

export type Added = { id: string; key: string };

/** A contender's database. `checkRound` throws unless each of the round's payments is stored as paid exactly once. */
export type Books = { addPending(count: number): Promise<Added[]>; checkRound(payments: Added[]): Promise<void> };

/** A contender without `books` stores nothing. */
export type Contender = { label: string; server: Server; books?: Books };
export type Round = Record<'perSecond' | 'p50' | 'p99' | 'nodeMs' | 'postgresMs', number>;
export type Score = Round & { label: string; rates: number[] };

const WARM_UP = 3000;

export async function playRound(
  rig: Rig,
  { server, books }: Contender,
  count: number,
  connections: number,
): Promise<Round> {
  const transfers = (await books?.addPending(count)) ?? [];
  const requests = Array.from({ length: count }, (_, index) =>
    collectionCallback(transfers[index]?.key ?? crypto.randomUUID()),
  );
  const { result, ...cost } = await rig.costOf(server, count, () => flood(server.port, requests, connections));
  await books?.checkRound(transfers);
  const { perSecond, latencies } = result;
  return { perSecond, p50: median(latencies), p99: percentile(latencies, 0.99), ...cost };
}

export function scoreOf(label: string, rounds: Round[]): Score {
  const of = (name: keyof Round) => median(rounds.map((round) => round[name]));
  const rates = rounds.map(({ perSecond }) => perSecond);
  return {
    label,
    rates,
    perSecond: of('perSecond'),
    p50: of('p50'),
    p99: of('p99'),
    nodeMs: of('nodeMs'),
    postgresMs: of('postgresMs'),
  };
}

export async function warmUp(rig: Rig, contenders: Contender[]): Promise<void> {
  for (const contender of contenders) await playRound(rig, contender, WARM_UP, 16);
}

/** The contenders take turns, in a different order each round, so that a slow spell of the machine favours none. */
export async function interleave<Name extends string>(
  rig: Rig,
  contenders: Record<Name, Contender>,
  { rounds, count, connections }: { rounds: number; count: number; connections: number },
): Promise<Record<Name, Score>> {
  const entries = Object.entries<Contender>(contenders).map(([name, contender]) => ({
    name,
    contender,
    played: [] as Round[],
  }));
  for (let round = 0; round < rounds; round++) {
    const first = round % entries.length;
    for (const { contender, played } of [...entries.slice(first), ...entries.slice(0, first)]) {
      played.push(await playRound(rig, contender, count, connections));
    }
  }
  const scores = entries.map(({ name, contender, played }) => [name, scoreOf(contender.label, played)]);
  return Object.fromEntries(scores) as Record<Name, Score>;
}

export const scoreTable = (scores: Score[]): string =>
  table(
    ['Handler', 'A second', 'Range', 'Median ms', 'p99 ms', 'Node CPU ms', 'Postgres CPU ms'],
    scores.map(({ label, perSecond, rates, p50, p99, nodeMs, postgresMs }) => [
      label,
      figure(perSecond),
      `${figure(Math.min(...rates))}–${figure(Math.max(...rates))}`,
      figure(p50, 2),
      figure(p99, 1),
      figure(nodeMs, 3),
      figure(postgresMs, 3),
    ]),
  );
