/** Verifies and reads callbacks. */
import { createHash } from 'node:crypto';
import { stringify } from 'lossless-json';
import {
  type Json,
  type Observation,
  type Proof,
  type Provider,
  parseBody,
  parseForm,
  type RawCall,
  type Reading,
} from '../../src/adapter/index.js';
import { type Channel, checkChannel, compileChannel, trustsAccountUrl } from './channels.js';
import { orProblem, type Place } from './mistakes.js';
import type { DefinedOperation } from './operation.js';
import type { Definition } from './schema.js';
import { allSources, compileUnwrap, type Unwrap } from './selectors.js';
import { type Judgement, Signature } from './signature.js';
import { compileText, compileTree, compileXml, type Template } from './templates.js';
import {
  accountVariables,
  callbackScope,
  type Declared,
  type Message,
  openingScope,
  type Session,
} from './variables.js';

/** The callback is not refused, but nothing vouches for what it says. */
export const isOnlyCue = (proof: Proof): boolean => proof === 'unsigned' || proof === 'sender';

/** Some providers test a URL by calling it with nothing. */
const isProbe = ({ body, url }: RawCall) => body.length === 0 && url.search === '';

export class Callbacks {
  readonly signature: Signature | undefined;
  private readonly channels: Channel[];
  private readonly answer: Template<unknown> | undefined;
  private readonly unwrap: Unwrap | undefined;

  constructor(
    private readonly spec: Definition['callbacks'],
    operations: DefinedOperation[],
    root: Place,
    declared: Declared,
  ) {
    this.channels = operations.flatMap((operation) => compileChannel(operation, root, declared) ?? []);
    this.unwrap = compileUnwrap(spec.unwrap, root.at('callbacks', 'unwrap'), {
      ...callbackScope(declared),
      ...openingScope(declared),
    });
    const read = allSources([this.unwrap, ...this.channels.flatMap(({ when, reader }) => [when, reader.sources])]);
    this.signature = spec.signature && new Signature(spec.signature, root.at('callbacks', 'signature'), declared, read);
    this.answer = compileAnswer(spec.acknowledge, root.at('callbacks', 'acknowledge'), declared);
    for (const operation of operations) checkChannel(operation, root.at(operation.name), this.channels, this.signature);
  }

  /** Whether some operation believes a caller who knows the account's one secret URL. */
  get trustsAccountUrl(): boolean {
    return this.channels.some(trustsAccountUrl);
  }

  get url(): Provider['callbacks'] {
    if (this.channels.every(({ perRequest }) => perRequest)) return 'per_request';
    return this.signature && !this.trustsAccountUrl ? 'signed' : 'secret';
  }

  async judge(call: RawCall, session: Session): Promise<Judgement> {
    if (isProbe(call)) return { proof: 'unsigned', why: 'the call is empty' };
    const judged: Judgement = this.signature
      ? await this.signature.judge(call, this.asSent(call, session), session)
      : { proof: 'unsigned', why: 'the definition has no signature' };
    if (!isOnlyCue(judged.proof) || !this.trustsAccountUrl) return judged;
    // One URL serves all of the account's payments, so the caller must also know our reference, which cannot be
    // guessed.
    const message = this.message(call, session);
    const channel = this.channelFor(call, message);
    const isTrusted = channel && trustsAccountUrl(channel) && channel.reader.facts(message).our_ref;
    return isTrusted ? { proof: 'content', why: "it came to the account's secret URL, with our reference" } : judged;
  }

  /**
   * Parses the callback in the format that the definition names. Content-Type is ignored because it is not signed: an
   * attacker could change it to make the signed bytes mean something else.
   */
  private asSent(call: RawCall, { settings }: Session): Message {
    const query = parseForm(call.url.search);
    const { format } = this.spec;
    const posted = () => (format === 'form' ? parseForm(call.body) : parseBody(call.body, format));
    return { body: call.method === 'GET' ? query : posted(), query, headers: call.headers, settings };
  }

  message(call: RawCall, session: Session): Message {
    const message = this.asSent(call, session);
    if (!this.unwrap) return message;
    return { ...message, body: this.unwrap.open({ ...accountVariables(session), ...message }) };
  }

  channelFor({ own }: RawCall, message: Message): Channel | undefined {
    const open = this.channels.filter(({ operation }) => !own || own.operation === operation.name);
    return open.find(({ when }) => (when ? when.holds(message) : open.length === 1));
  }

  read(call: RawCall, session: Session): Reading {
    if (isProbe(call)) return { observations: [] };
    const message = this.message(call, session);
    if (message.body === undefined)
      throw new Error(`The callback is not ${this.spec.format.toUpperCase()}. Check callbacks.format`);
    const channel = this.channelFor(call, message);
    if (!channel) return { observations: [], parsed: this.spec.format === 'xml' || undefined };

    const { statuses } = channel.operation;
    const facts = channel.reader.facts(message);
    if (statuses.subject(facts).about.length === 0 && !call.own)
      throw new Error('The callback has nothing at read.our_ref or read.their_ref');
    const observations = statuses.observeOrCue(facts);
    const eventId = channel.eventId?.find(message, message.body).value;
    return { observations, dedupeKey: eventId && dedupeKey(eventId, observations) };
  }

  /** The callback has already been stored, so if an expression fails here, we still answer 200, with an empty body. */
  acknowledge(call: RawCall, session: Session): Json | undefined {
    const { value } = orProblem(() => this.answer?.render(this.message(call, session)));
    return value === undefined ? undefined : JSON.parse(stringify(value) ?? 'null');
  }
}

function compileAnswer(
  body: Definition['callbacks']['acknowledge'],
  place: Place,
  declared: Declared,
): Template<unknown> | undefined {
  const scope = callbackScope(declared);
  if (typeof body !== 'string') return body && compileTree(body, place, scope, 'json');
  // The answer can echo the caller's text. Without `<`, that text cannot turn the answer into an HTML page.
  return /^\s*</.test(body)
    ? compileXml(body, place, scope)
    : compileText(body, place, scope, (value) => value.replaceAll('<', ' '));
}

/**
 * The key covers what the callback says as well as its event id. The id may be unsigned, or may be the same for all
 * events of a payment, and a new status must not then be dropped as a repeat.
 */
const dedupeKey = (eventId: string, observations: Observation[]): string =>
  createHash('sha256')
    .update(JSON.stringify([eventId, observations]))
    .digest('hex');
