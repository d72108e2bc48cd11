/** What will befall each payment at its provider. It follows from the seed alone. */
import type { Behaviour } from '../src/simulator/behaviour.js';
import type { Flow, Traits } from '../src/simulator/index.js';
import type { Random } from './random.js';

/** How the provider treats one transfer. */
export type Script = {
  behaviour: Behaviour;
  /** What becomes of the first request, which the provider then does not act on. */
  dropRequest?: 'lost' | 'error' | 'throttle';
  /** A payment that hangs is paid after this long. */
  stallMs?: number;
  faults: string[];
};

const FAULTY_PERCENT = 55;

type Change = Omit<Script, 'faults' | 'behaviour'> & Behaviour;
type Choices = Record<string, Change | false | undefined>;

const REQUEST_FAULTS: Choices = {
  'request lost': { dropRequest: 'lost' },
  'request met a 5xx': { dropRequest: 'error' },
  'request met a 429': { dropRequest: 'throttle' },
  'reply lost after paying': { reply: 'lost' },
  'reply timed out after paying': { reply: 'timeout' },
  'reply was a 5xx after paying': { reply: 'error' },
  'reply was an HTML page after paying': { reply: 'html' },
};

const callbackFaults = (random: Random): Choices => ({
  'callbacks lost': { loseCallbacks: true },
  'callbacks repeated': { copies: random.between(2, 3) },
  'callbacks reordered': { reorder: true },
  'callbacks early': { reply: 'late' },
  'callbacks late': { delayCallbacksMs: random.between(1000, 6000) },
  'callback forged': { forge: true },
});

export function outcomeFaults(random: Random, { can = [], amountNotReported }: Flow): Choices {
  const stallMs = random.between(1000, 5000);
  return {
    'late success': can.includes('late_success') && { outcome: 'late_success' },
    reversal: (can.includes('reverse') || can.includes('dispute')) && { outcome: 'reverse' },
    'another amount paid': !amountNotReported && random.percent(30) && { outcome: 'wrong_amount' },
    'provider hangs': random.percent(15) && { outcome: 'hang' },
    'provider slow': { outcome: 'hang', stallMs },
    'undocumented status': { outcome: 'unlisted', stallMs },
  };
}

/** Faults come in combination: up to one for the request, two for the callbacks and one for the outcome. */
export function writeScript(random: Random, traits: Traits, outcomes: Choices = {}): Script {
  const script: Script = { behaviour: { settleAfterMs: random.between(10, 400) }, faults: [] };
  const add = (percent: number, choices: Choices) => {
    const open = Object.entries(choices).flatMap(([name, change]) => (change ? { name, change } : []));
    if (open.length === 0 || !random.percent(percent)) return;
    const { name, change } = random.pick(open);
    const { dropRequest, stallMs, ...behaviour } = change;
    if (Object.keys(behaviour).some((field) => field in script.behaviour)) return;
    Object.assign(script.behaviour, behaviour);
    script.dropRequest ??= dropRequest;
    script.stallMs ??= stallMs;
    script.faults.push(name);
  };
  const faulty = random.percent(FAULTY_PERCENT);
  while (faulty && script.faults.length === 0) {
    add(30, REQUEST_FAULTS);
    add(25, outcomes);
    if (traits.silent) continue;
    add(60, callbackFaults(random));
    add(25, callbackFaults(random));
  }
  // A forgery claims the opposite of the outcome, and a forged success is the one that costs money.
  if (random.percent(script.behaviour.forge ? 50 : 8)) script.behaviour.outcome ??= 'decline';
  return script;
}

/** For a payment whose course a play decides. */
export const scripted = (behaviour: Behaviour = {}): Script => ({ behaviour, faults: [] });
