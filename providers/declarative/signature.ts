/** Verifies a callback's signature, and works out whether it covers everything that the definition reads. */
import { createHash, createHmac } from 'node:crypto';
import { jwtVerify } from 'jose';
import { parse, stringify } from 'lossless-json';
import {
  field,
  type Json,
  keySignatureMatches,
  type Proof,
  type RawCall,
  sameSecret,
} from '../../src/adapter/index.js';
import { orProblem, type Place } from './mistakes.js';
import type { LocationSpec, SignatureSpec } from './schema.js';
import { type Sources, textAt } from './selectors.js';
import { checkSignature, DEFAULT_MESSAGES, SIGN_CONTENT } from './signature-checks.js';
import { compileText, type Piece, type TextTemplate, textOf } from './templates.js';
import { callbackScope, type Declared, type Message, type Session, type Values } from './variables.js';

/** `providers test` shows `why` to the author of the definition. */
export type Judgement = { proof: Proof; why: string };

const SIGNED_TEXT = {
  raw_body: 'string',
  timestamp: 'string',
  secret: 'string',
  method: 'string',
  url: 'string',
  path: 'string',
};
const MAX_OFFERED = 10;

const isRawBody = (piece: Piece) => typeof piece !== 'string' && piece.source === 'raw_body';

export class Signature {
  /** The reason why this signature can never cover everything that is read, or undefined if it can. */
  readonly gap: string | undefined;
  private readonly message: TextTemplate;

  constructor(
    private readonly spec: SignatureSpec,
    place: Place,
    declared: Declared,
    read: Sources,
  ) {
    const source = spec.message ?? (spec.fields || spec.member ? '' : (DEFAULT_MESSAGES[spec.scheme] ?? ''));
    this.message = compileText(source, place.at('message'), { ...callbackScope(declared), ...SIGNED_TEXT });
    this.gap = this.findGap(read);
    checkSignature(spec, place, { declared, read, messageUses: this.message.uses });
  }

  /** The names of the header, parameter or field that carries the signature, so that its value is never stored. */
  get redact(): string[] {
    const { header, query, field: path } = this.spec;
    const [top, ...inner] = path?.split('.') ?? [];
    const inForm = top && top + inner.map((name) => `[${name}]`).join('');
    return [header, query, path, inForm, inner.at(-1)].filter((name) => name !== undefined);
  }

  /** A hash of the secret alone is the same in every callback, so it must be hidden like the secret itself. */
  fixedProofs(values: Values): string[] {
    const { scheme, message, secret } = this.spec;
    if (scheme !== 'hash' || message !== undefined) return [];
    return (values[secret] ?? []).map((value) => this.digest(value, Buffer.from(value)));
  }

  async judge(call: RawCall, message: Message, { kit, values }: Session): Promise<Judgement> {
    const forged = (why: string): Judgement => ({ proof: 'forged', why });
    const { spec } = this;
    const offered = valuesAt(spec, call, message);
    if (offered.length === 0) return forged(`there is no proof in ${describe(spec)}`);
    const [timestamp = ''] = spec.timestamp ? valuesAt(spec.timestamp, call, message) : [];
    const skewMs = Math.abs(epochMs(timestamp) - kit.now().getTime());
    if (spec.timestamp && Number.isNaN(skewMs)) return forged(`there is no time in ${describe(spec.timestamp)}`);
    const isLate = spec.timestamp !== undefined && skewMs > spec.timestamp.tolerance;
    for (const secret of values[spec.secret] ?? []) {
      const { value: signed, problem = '' } = orProblem(() => this.signed(secret, call, { ...message, timestamp }));
      if (!signed) return forged(problem);
      for (const proof of offered) {
        const match = await this.matches(proof, secret, signed, kit.now());
        if (!match) continue;
        if (isLate || match === 'mistimed') {
          return {
            proof: 'mistimed',
            why: `${describe(spec)} matches ${spec.secret}, but its time is too far from our clock`,
          };
        }
        const gap = this.gap ?? this.gapIn(call, message);
        const found = `${describe(spec)} matches ${spec.secret} (${spec.scheme})`;
        return gap
          ? { proof: 'sender', why: `${found}, but ${gap}` }
          : { proof: 'content', why: `${found} and covers all that is read` };
      }
    }
    return forged(`${describe(spec)} does not match ${spec.secret} (${spec.scheme})`);
  }

  private findGap({ paths, variables }: Sources): string | undefined {
    const { scheme, fields, member, separator } = this.spec;
    if (!SIGN_CONTENT.includes(scheme)) return 'it says who called and not what they said';
    if (!fields && !member) {
      if (!this.message.pieces.some(isRawBody)) return 'the signed message does not have {{ raw_body }} in it';
      const outside = variables.find((name) => name === 'headers' || name === 'query');
      return outside && `an expression reads ${outside}, which is not signed`;
    }
    const unsigned = paths.find((path) => !(fields?.includes(path) ?? path.startsWith(`${member}.`)));
    if (unsigned) return `${unsigned} is read and not signed`;
    if (variables.length > 0) return 'an expression is used, which may read more than the signed fields';
    return fields && separator === '' && fields.length > 1 ? SHIFTABLE : undefined;
  }

  private gapIn(call: RawCall, message: Message): string | undefined {
    const { fields, separator } = this.spec;
    if (!fields) return call.method === 'GET' ? 'a GET has no body to sign' : undefined;
    const containsSeparator = fields.some((path) =>
      separator.split('').some((mark) => textAt(message.body, path)?.includes(mark)),
    );
    return containsSeparator ? SHIFTABLE : undefined;
  }

  private signed(secret: string, call: RawCall, message: Message): Buffer {
    const { fields, member, separator } = this.spec;
    if (fields) return Buffer.from(fields.map((path) => signedValue(message, path)).join(separator));
    if (member) return Buffer.from(compactMember(call.body, member));
    const { method, url, body } = call;
    const variables = { ...message, secret, method, url: url.href, path: url.pathname, raw_body: body.toString() };
    return Buffer.concat(
      this.message.pieces.map((piece) => (isRawBody(piece) ? body : Buffer.from(textOf(piece, variables)))),
    );
  }

  private async matches(proof: string, secret: string, signed: Buffer, now: Date): Promise<boolean | 'mistimed'> {
    const { scheme, algorithm, encoding } = this.spec;
    if (scheme === 'jwt') return this.judgeJwt(proof, secret, now);
    if (scheme === 'secret') return sameSecret(proof, secret);
    if (scheme === 'public_key') return keySignatureMatches(algorithm, secret, signed, Buffer.from(proof, encoding));
    return sameSecret(encoding === 'hex' ? proof.toLowerCase() : proof, this.digest(secret, signed));
  }

  private digest(secret: string, bytes: Buffer): string {
    const { scheme, algorithm, encoding } = this.spec;
    const hash = scheme === 'hmac' ? createHmac(algorithm, this.key(secret)) : createHash(algorithm);
    return hash.update(bytes).digest(encoding);
  }

  /** jose checks a token's times only after its signature, so an error about time means that the signature is right. */
  private judgeJwt(token: string, secret: string, currentDate: Date): Promise<boolean | 'mistimed'> {
    const algorithms = [this.spec.algorithm.replace('sha', 'HS')];
    return jwtVerify(token, Uint8Array.from(this.key(secret)), { algorithms, currentDate }).then(
      () => true,
      ({ claim }: { claim?: string }) => (claim === 'exp' || claim === 'nbf') && 'mistimed',
    );
  }

  private key(secret: string): Buffer {
    return Buffer.from(secret, this.spec.secret_encoding);
  }
}

/** The fields `12` and `345` have the same signature as `123` and `45`, so a genuine callback could be altered. */
const SHIFTABLE = 'characters could be moved from one signed field to the next';

function signedValue({ body }: Message, path: string): string {
  const value = field(body, path);
  if (typeof value === 'object' && value !== null) throw new Error(`the signed field ${path} is not a plain value`);
  return textAt(body, path) ?? '';
}

/** Writes one member of the body as JSON with no spaces, keeping its key order and its exact digits. */
function compactMember(body: Buffer, member: string): string {
  const value = field(parse(body.toString()) as Json, member);
  if (value === undefined) throw new Error(`the body has no ${member}`);
  return stringify(value) ?? '';
}

function describe({ header, query, field: path }: LocationSpec): string {
  if (header) return `the header ${header}`;
  return query ? `the query parameter ${query}` : `the field ${path}`;
}

function textIn({ header, query, field: path = '' }: LocationSpec, call: RawCall, { body }: Message) {
  if (header) return call.headers[header.toLowerCase()];
  return query ? call.url.searchParams.get(query) : textAt(body, path);
}

/** With a prefix there may be several values, as when the provider signs with both an old secret and a new one. */
function valuesAt(location: LocationSpec, call: RawCall, message: Message): string[] {
  const { prefix } = location;
  const whole = textIn(location, call, message);
  if (!whole) return [];
  if (!prefix) return [whole];
  const afterPrefixes = whole.split(prefix, MAX_OFFERED + 1).slice(1);
  return afterPrefixes.flatMap((rest) => /^[^\s,;]+/.exec(rest) ?? []);
}

/** Unix seconds, Unix milliseconds or ISO 8601. */
function epochMs(time: string): number {
  if (!/^\d+$/.test(time)) return Date.parse(time);
  return Number(time) * (time.length > 11 ? 1 : 1000);
}
