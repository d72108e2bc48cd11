import type { Bench, Measure } from '../bench.js';
import { figure, verdict } from '../figures.js';
import { textbookTables } from '../references/textbook-tables.js';
import { type Contender, interleave, scoreTable, warmUp } from '../rounds.js';

async function gatewayOn(bench: Bench, stored: number): Promise<Contender> {
  const database = await bench.database(stored);
  return {
    label: `momogate, ${figure(stored)} stored`,
    server: await bench.rig.gateway(database.url),
    books: database,
  };
}

async function references(bench: Bench): Promise<Record<'textbook' | 'ceiling', Contender>> {
  const { rig, sizes } = bench;
  const books = await textbookTables(rig, sizes.stored);
  return {
    textbook: {
      label: `Textbook, ${figure(sizes.stored)} stored`,
      server: await rig.reference('textbook', books.url),
      books,
    },
    ceiling: { label: 'Ceiling, no database', server: await rig.reference('ceiling') },
  };
}

/** The gateway beside the two references, at 64 connections and at 1. */
export const callbacks: Measure = async (bench) => {
  const { rig, sizes } = bench;
  const { rounds } = sizes;
  const contenders = { ...(await references(bench)), gateway: await gatewayOn(bench, sizes.stored) };
  // Otherwise the seeded rows would still be written out during the rounds.
  await (await bench.database()).sql('checkpoint');
  await warmUp(rig, Object.values(contenders));
  const many = await interleave(rig, contenders, { rounds, count: sizes.callbacks, connections: 64 });
  const one = await interleave(rig, contenders, { rounds, count: sizes.singleCallbacks, connections: 1 });
  for (const score of [many.textbook, many.gateway, many.ceiling]) {
    bench.bars.push({ label: score.label, perSecond: score.rates, p99: score.p99, isGateway: score === many.gateway });
  }
  const faster = many.gateway.perSecond / many.textbook.perSecond;
  const slower = one.gateway.p50 / one.textbook.p50;
  return [
    scoreTable(Object.values(many)),
    `At 64 connections: ${figure(faster, 2)} times the textbook's rate. ` +
      verdict('3 times, with a lower p99', faster >= 3 && many.gateway.p99 < many.textbook.p99),
    scoreTable(Object.values(one)),
    `At 1 connection: ${figure(slower, 2)} times the textbook's median. ${verdict('at most 1.3', slower <= 1.3)}`,
  ];
};

/** The gateway on the large database, beside itself on the small one. */
export const growth: Measure = async (bench) => {
  const { rig, sizes } = bench;
  const contenders = { large: await gatewayOn(bench, sizes.storedLarge), small: await gatewayOn(bench, sizes.stored) };
  // After a checkpoint, the first write to a page logs the whole page. Both databases then pay that cost alike.
  await (await bench.database()).sql('checkpoint');
  await warmUp(rig, Object.values(contenders));
  const { small, large } = await interleave(rig, contenders, {
    rounds: sizes.rounds,
    count: sizes.callbacks,
    connections: 64,
  });
  bench.bars.push({ label: large.label, perSecond: large.rates, p99: large.p99, isGateway: true });
  const kept = large.perSecond / small.perSecond;
  return [scoreTable([small, large]), `${figure(kept, 2)} of the rate is kept. ${verdict('above 0.9', kept > 0.9)}`];
};
