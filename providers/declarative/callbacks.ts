/** Verifies and reads callbacks. */
import { createHash } from 'node:crypto';
import { stringify } from 'lossless-json';
import qs from 'qs';
import {
  type Json,
  type Observation,
  type Provider,
  parseJson,
  type RawCall,
  type Reading,
} from '../../src/adapter/index.js';
import type { Place } from './mistakes.js';
import type { DefinedOperation } from './operation.js';
import {
  allSources,
  type Condition,
  compileCondition,
  compileSelector,
  orProblem,
  Reader,
  type Selector,
} from './reading.js';
import type { Definition } from './schema.js';
import { type Judgement, Signature } from './signature.js';
import { compileTree, type Tree } from './templates.js';
import { callbackScope, type Declared, type Message, type Session } from './variables.js';

/** The callbacks of one operation. */
export type Channel = {
  operation: DefinedOperation;
  when: Condition | undefined;
  reader: Reader;
  eventId: Selector | undefined;
  perRequest: boolean;
};

const parseForm = (encoded: string) => qs.parse(encoded, { allowDots: true, ignoreQueryPrefix: true }) as Json;

/** Some providers test a URL by calling it with nothing. */
const isProbe = ({ body, url }: RawCall) => body.length === 0 && url.search === '';

export class Callbacks {
  readonly signature: Signature | undefined;
  private readonly channels: Channel[];
  private readonly answer: Tree | undefined;

  constructor(
    private readonly spec: Definition['callbacks'],
    operations: DefinedOperation[],
    root: Place,
    declared: Declared,
  ) {
    this.channels = operations.flatMap((operation) => compileChannel(operation, root, declared) ?? []);
    const read = allSources(this.channels.flatMap(({ when, reader }) => [when, reader.sources]));
    this.signature = spec.signature && new Signature(spec.signature, root.at('callbacks', 'signature'), declared, read);
    if (spec.acknowledge)
      this.answer = compileTree(spec.acknowledge, root.at('callbacks', 'acknowledge'), callbackScope(declared), 'json');
    for (const operation of operations) this.check(operation, root.at(operation.name));
  }

  get url(): Provider['callbacks'] {
    if (this.channels.every(({ perRequest }) => perRequest)) return 'per_request';
    return this.signature ? 'signed' : 'secret';
  }

  async judge(call: RawCall, session: Session): Promise<Judgement> {
    if (!this.signature) return { proof: 'unsigned', why: 'the definition has no signature' };
    if (isProbe(call)) return { proof: 'unsigned', why: 'the call is empty' };
    return this.signature.judge(call, this.message(call, session), session);
  }

  /** The format is the definition's. Content-Type is not signed, so a stranger could choose how signed bytes are read. */
  message(call: RawCall, { settings }: Session): Message {
    const query = parseForm(call.url.search);
    const posted = () => (this.spec.format === 'form' ? parseForm(call.body.toString()) : parseJson(call.body));
    return { body: call.method === 'GET' ? query : posted(), query, headers: call.headers, settings };
  }

  channelFor({ own }: RawCall, message: Message): Channel | undefined {
    const open = this.channels.filter(({ operation }) => !own || own.operation === operation.name);
    return open.find(({ when }) => (when ? when.holds(message) : open.length === 1));
  }

  read(call: RawCall, session: Session): Reading {
    if (isProbe(call)) return { observations: [] };
    const message = this.message(call, session);
    if (message.body === undefined) throw new Error('The callback is not JSON. If it is a form, set callbacks.format');
    const channel = this.channelFor(call, message);
    if (!channel) return { observations: [] };

    const { statuses } = channel.operation;
    const facts = channel.reader.facts(message);
    const subject = statuses.subject(facts);
    if (subject.about.length === 0 && !call.own)
      throw new Error('The callback has nothing at read.our_ref or read.their_ref');
    const observations = orProblem(() => statuses.observe(facts)).value ?? [{ ...subject, kind: 'ask' }];
    const eventId = channel.eventId?.find(message, message.body).value;
    return { observations, dedupeKey: eventId && dedupeKey(eventId, observations) };
  }

  /** The callback is stored by now, so an expression that fails costs only the body of our 200. */
  acknowledge(call: RawCall, session: Session): Json | undefined {
    const { value } = orProblem(() => this.answer?.render(this.message(call, session)));
    return value === undefined ? undefined : JSON.parse(stringify(value) ?? 'null');
  }

  private check(operation: DefinedOperation, place: Place): void {
    const channel = this.channels.find((one) => one.operation === operation);
    if (channel && !channel.when && !channel.perRequest && this.channels.length > 1) {
      place.at('callback').report(`Add when, to tell the callbacks of a ${operation.name} from the others.`);
    }
    if (operation.status || operation.search) return;
    const gap = this.signature ? this.signature.gap : 'nothing is signed';
    if (channel?.reader.has('status') && gap) {
      place.report(`Add a status call. A callback cannot settle a transfer by itself, since ${gap}.`);
    } else if (!channel?.reader.has('status') && !operation.create.reader.has('status')) {
      place.report('Add a status call. Nothing here can learn the outcome.');
    }
  }
}

function compileChannel(operation: DefinedOperation, root: Place, declared: Declared): Channel | undefined {
  const { callback } = operation.spec;
  if (!callback) return undefined;
  const place = root.at(operation.name, 'callback');
  const scope = callbackScope(declared);
  const reader = new Reader(callback, place, scope);
  const perRequest = operation.sends.includes('callback_url');
  operation.statuses.checkReader(reader, place);
  if (!perRequest && !reader.has('our_ref') && !reader.has('their_ref')) {
    place.at('read').report('Add our_ref or their_ref, to say which transfer a callback is about.');
  }
  return {
    operation,
    reader,
    perRequest,
    when: compileCondition(callback.when, place.at('when'), scope),
    eventId: callback.event_id && compileSelector(callback.event_id, place.at('event_id'), { scope }),
  };
}

/** The news is part of the key, so an id that is unsigned, or is really the payment's, cannot hide different news. */
const dedupeKey = (eventId: string, observations: Observation[]): string =>
  createHash('sha256')
    .update(JSON.stringify([eventId, observations]))
    .digest('hex');
