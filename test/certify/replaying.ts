import { adapters } from '../../providers/index.js';
import { simulators } from '../../providers/simulators.js';
import { replay } from '../../src/certify/replay.js';
import { FAKES } from '../declarative/fakes/index.js';

/**
 * How today's adapter reads each entry of a transcript, beside the reading recorded there. A transcript has no
 * credentials, so the simulator's stand in.
 */
export async function readings({ adapter: name, mode, settings, entries }) {
  const adapter = adapters.find((candidate) => candidate.name === name);
  const protocol = (simulators[name] ?? FAKES[settings.definition])?.();
  const player = { adapter, mode, settings: adapter.settings.parse({ ...protocol?.settings, ...settings }) };
  const labelled = (reads) => entries.map(({ during, use }, index) => ({ index, during, use, read: reads[index] }));
  return {
    now: labelled(await Promise.all(entries.map((entry) => replay(player, entry)))),
    recorded: labelled(entries.map(({ read }) => read)),
  };
}
