/** Nothing that was acknowledged is lost, nothing forged is kept, and the app hears all of it in order. */
import { toMajor } from '../../src/simulator/amounts.js';
import { groupBy } from '../tally.js';
import { type Books, type Dossier, keyOf } from './dossiers.js';
import { isOpen, isUnpaid, millsOf, total } from './evidence.js';
import { breach, type Finding, judged, lag } from './findings.js';

const stageOf = (told: { status: string }): number =>
  told.status === 'authorised' ? 1 : isOpen(told) ? 0 : isUnpaid(told) ? 2 : 3;

/** `feed` gives each event's place in the app's feed. */
export function* checkEvents(
  { transfer, events, storedEvents }: Dossier,
  feed: Map<string, number>,
): Generator<Finding> {
  const { id } = transfer;
  const story = `The app got: ${events.map(({ sequence, type }) => `${sequence} ${type}`).join(', ') || 'nothing'}.`;
  const successes = events.filter(({ type }) => type === 'transfer.succeeded').length;
  yield judged('events out of order', events.length > 1);
  if (events.some(({ sequence }, index) => sequence !== index + 1)) yield breach('events out of order', story, id);
  yield judged('told twice', successes > 0);
  if (successes > 1) yield breach('told twice', story, id);
  const stages = [...events.map(({ data }) => data), transfer].map(stageOf);
  const isCaughtUp = events.map((event) => event.id).join() === storedEvents.join();
  yield judged('event not delivered', storedEvents.length);
  if (!isCaughtUp) return yield lag('event not delivered', `${storedEvents.length} are stored. ${story}`, id);
  yield judged('status went back', events.length > 0);
  if (stages.some((stage, index) => stage < (stages[index - 1] ?? 0))) yield breach('status went back', story, id);

  const booked = total(events.map(({ delta }) => millsOf(delta)));
  yield judged("the app's books differ", events.length > 0);
  if (booked !== transfer.settled || (!isOpen(transfer) && events.at(-1)?.data.status !== transfer.status)) {
    const figures = `It is ${transfer.status} with ${toMajor(transfer.settled)} settled; the app booked ${booked} mills.`;
    yield breach("the app's books differ", `${figures} ${story}`, id);
  }
  const places = storedEvents.map((eventId) => feed.get(eventId) ?? -1);
  yield judged('feed skipped or reordered an event', places.length);
  if (places.some((place, index) => place <= (places[index - 1] ?? -1))) {
    yield lag('feed skipped or reordered an event', `Their places in it are ${places.join(', ')}.`, id);
  }
}

export function* checkAnswers({ book, app, stored }: Books): Generator<Finding> {
  const byKey = groupBy(stored.transfers, (transfer) => keyOf(book, transfer));
  yield judged('one key, two transfers', app.answers.size);
  for (const [key, answers] of app.answers) {
    const ids = byKey.get(key)?.map(({ id }) => id) ?? [];
    if (ids.length > 1) yield breach('one key, two transfers', `${key} made ${ids.join(' and ')}.`, ids[0]);
    for (const answer of answers) {
      yield judged(answer.ok ? 'accepted transfer lost' : 'refused, yet stored');
      if (answer.ok && !ids.includes(answer.body.id)) yield lag('accepted transfer lost', key, answer.body.id);
      if (!answer.ok && ids.length > 0) yield breach('refused, yet stored', `${key}: ${answer.detail}`, ids[0]);
    }
  }
  for (const { key, inBatch } of book.placed) {
    if (inBatch) continue;
    const [answer] = app.answers.get(key) ?? [];
    yield* [judged('request never answered'), judged('good request refused')];
    if (!answer) yield lag('request never answered', key);
    else if (!answer.ok) yield breach('good request refused', `${key}: ${answer.detail}`, undefined, key);
  }
}

export function* checkCallbacks({ providers, stored, families }: Books): Generator<Finding> {
  const copies = groupBy(stored.callbacks, (row) => `${row.account_id} ${row.label}`);
  const owners = new Map(families.flatMap(({ payments, root }) => payments.map((one) => [one, root?.transfer.id])));
  for (const [account, { posts }] of providers) {
    for (const [label, { payment, deliveries, genuine, forged, perfectForgery }] of posts) {
      const kept = copies.get(`${account} ${label}`)?.length ?? 0;
      const about = [`Callback ${label} from ${account}.`, payment && owners.get(payment), label] as const;
      const wasTaken = genuine.has(200) || forged.has(200);
      yield judged('acknowledged callback lost', wasTaken);
      if (wasTaken && kept === 0) yield breach('acknowledged callback lost', ...about);
      yield judged('callback stored twice', deliveries > 1);
      if (kept > 1) yield breach('callback stored twice', ...about);
      const gotIn = forged.has(200) || (kept > 0 && genuine.size === 0);
      yield judged('forged callback accepted', forged.size > 0 && !perfectForgery);
      if (gotIn && !perfectForgery) yield breach('forged callback accepted', ...about);
      // 0 is no answer at all.
      const refusal = [...genuine].find((status) => ![0, 200, 503].includes(status));
      yield judged('genuine callback refused', genuine.size > 0);
      if (refusal) yield breach('genuine callback refused', `${about[0]} It got ${refusal}.`, about[1], label);
    }
  }
}

export function* checkDeliveries({ inbox, app }: Books): Generator<Finding> {
  const repeats = inbox.deliveries - inbox.unsigned.length - inbox.events.size;
  yield judged('event with a wrong signature', inbox.deliveries);
  yield* [judged('event reworded', repeats), judged('one id, two events', repeats)];
  for (const body of inbox.unsigned) yield breach('event with a wrong signature', body);
  for (const { first, again } of inbox.changed) {
    const isSameFact = first.type === again.type && first.delta === again.delta;
    const detail = `${first.id} came again as ${JSON.stringify(again)}`;
    yield breach(isSameFact ? 'event reworded' : 'one id, two events', detail, first.data.id);
  }
  yield judged('feed repeated an event', app.feed.length);
  if (new Set(app.feed).size < app.feed.length) yield breach('feed repeated an event', 'An id came twice.');
}
