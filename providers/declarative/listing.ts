/** The call that lists an operation's payments of a period, a page at a time. */
import { list, type SweepPage } from '../../src/adapter/index.js';
import { type Call, compileCall } from './calls.js';
import type { Place } from './mistakes.js';
import { Reader } from './reading.js';
import type { ListSpec } from './schema.js';
import { compileSelector, type Selector } from './selectors.js';
import type { Statuses } from './statuses.js';
import { type OperationContext, unanswered } from './steps.js';
import { replyMessage, replyScope, type Session, TIME, time } from './variables.js';

type Period = { from: Date; to: Date };

/** `cursor` is the provider's own, and `page` counts from 1. */
type Position = { page: number; cursor: string };

const START: Position = { page: 1, cursor: '' };

export class Listing {
  private readonly call: Call;
  private readonly reader: Reader;
  private readonly next: Selector | undefined;
  private readonly statuses: Statuses;

  constructor(spec: ListSpec, place: Place, context: OperationContext) {
    const scope = replyScope(context.declared);
    this.statuses = context.statuses;
    this.call = compileCall(spec, place, { from: TIME, to: TIME, page: 'int', cursor: 'string' }, context);
    this.reader = new Reader(spec, place, scope);
    this.next = spec.next && compileSelector(spec.next, place.at('next'), { scope });
    this.statuses.checkReader(this.reader, place);
    if (!this.call.uses.includes('from')) place.report('This call names no period. Put {{ from.iso }} in it.');
    if (this.call.uses.includes('cursor') && !spec.next) place.report('Add next: the path of the cursor in the reply.');
    if (!this.reader.has('status') || !this.reader.namesTransfer)
      place.at('read').report('Add status, and our_ref or their_ref.');
  }

  async page(session: Session, { from, to }: Period, { page, cursor }: Position) {
    const variables = { from: time(from), to: time(to), page: BigInt(page), cursor };
    const reply = await this.call.send(session, variables, { readOnly: true });
    const message = replyMessage(reply, session);
    if (!this.call.accepts(reply, session)) throw unanswered(reply, this.reader.facts(message), this.statuses);
    const entries = list(this.reader.item(message)).map((entry) => this.reader.facts(message, entry));
    const identified = entries.filter((facts) => this.statuses.subject(facts).about.length > 0);
    const nextCursor = this.next?.find(message, message.body).value;
    const hasMore = this.next ? nextCursor !== undefined : this.call.uses.includes('page') && entries.length > 0;
    return {
      observations: identified.flatMap((facts) => this.statuses.observeOrCue(facts)),
      next: hasMore ? { page: page + 1, cursor: nextCursor ?? '' } : undefined,
    };
  }
}

/** Reads the next page of the operations' lists, which are read one after another. */
export async function sweep(
  listings: Listing[],
  session: Session,
  period: Period,
  stored?: string,
): Promise<SweepPage> {
  const [index, position]: [number, Position] = stored ? JSON.parse(stored) : [0, START];
  const { observations = [], next } = (await listings[index]?.page(session, period, position)) ?? {};
  if (next) return { observations, next: JSON.stringify([index, next]) };
  return { observations, next: index + 1 < listings.length ? JSON.stringify([index + 1, START]) : undefined };
}
