/** Plays one sample against a definition, with no network, and notes each step. */
import { stringify } from 'lossless-json';
import {
  type Attempt,
  everySpelling,
  HOUR,
  type HttpReply,
  type HttpRequest,
  type Kit,
  type Mode,
  type Money,
  money,
  type Proof,
  parseBody,
  type RawCall,
  type Refusal,
  type Reply,
  refs,
} from '../../src/adapter/index.js';
import { readPhone } from '../../src/domain/phone.js';
import { isOnlyCue } from './callbacks.js';
import type { Call } from './calls.js';
import type { Compiled } from './compile.js';
import { orProblem } from './mistakes.js';
import type { DefinedOperation } from './operation.js';
import type { Reader } from './reading.js';
import type { Sample, SampleRun } from './sample-schema.js';
import type { Settings } from './settings.js';
import { type Message, replyMessage, type Session, session } from './variables.js';

type Steps = SampleRun['steps'];
export type Answer = Reply | Refusal | Money[] | 'rejected' | 'no_answer';
type Rehearsal = { steps: Steps; proof?: Proof; answer: Answer };

type Part = { call: Call; reader: Reader; run: () => Promise<Answer> };

const GATEWAY = 'https://gateway.example/callbacks/sample';

const PROOFS: Record<Proof, string> = {
  content: 'believed as it stands',
  sender: 'only a cue for a status call',
  unsigned: 'only a cue for a status call, and taken only at a secret URL',
  mistimed: 'answered with 401, which names the clock',
  forged: 'answered with 401',
};

/**
 * Values that are derived from the credentials, such as signatures, could give real credentials away. They are
 * therefore masked unless the credentials are `madeUp`.
 */
export async function rehearse(
  sample: Sample,
  { compiled, values, madeUp }: Settings & { madeUp?: boolean },
  mode: Mode,
): Promise<Rehearsal> {
  const steps: Steps = [];
  const derived: string[] = [];
  const headers = Object.fromEntries(
    Object.entries(sample.headers).map(([name, value]) => [name.toLowerCase(), value]),
  );
  const replies: HttpReply[] = [];
  const kit: Kit = {
    mode,
    baseUrl: compiled.definition.base_url[mode] ?? compiled.definition.base_url.live ?? 'https://provider.example',
    callbackUrl: GATEWAY,
    now: () => new Date(sample.received_at ?? Date.now()),
    cached: () => Promise.resolve('sample-token'),
    http(request) {
      const followed = sample.followed[replies.length - 1];
      const json = parseBody(followed ?? sample.body, request.replyFormat);
      const reply = { status: followed === undefined ? sample.http_status : 200, headers, json };
      const unread = json === undefined ? `, with a body that is not ${request.replyFormat}` : '';
      replies.push(reply);
      if (!madeUp) derived.push(...(request.secrets ?? []).filter((value) => value.length > 2));
      steps.push(['send', describeRequest(request)], ['reply', `HTTP ${reply.status}${unread}`]);
      return Promise.resolve(reply);
    },
  };
  const use = session(kit, compiled.declared, values);
  const url = new URL(`${GATEWAY}?${sample.query.replace(/^\?/, '')}`);
  const call = { method: sample.method, url, suffix: '', headers, body: Buffer.from(sample.body) };
  const played = await (sample.is === 'callback'
    ? playCallback(call, compiled, use, steps)
    : playReply(sample, replies, compiled, use, steps));
  const secrets = [...(compiled.open(use).secrets ?? []), ...derived]
    .flatMap(everySpelling)
    .toSorted((a, b) => b.length - a.length);
  const masked = (text: string) => secrets.reduce((rest, secret) => rest.replaceAll(secret, '***'), text);
  return { ...played, steps: steps.map(([label, detail]) => [label, masked(detail)]) };
}

async function playCallback(call: RawCall, { callbacks }: Compiled, use: Session, steps: Steps) {
  const { proof, why } = await callbacks.judge(call, use);
  const message = callbacks.message(call, use);
  const channel = callbacks.channelFor(call, message);
  const trustsOwnUrl = channel?.trustsUrl && channel.perRequest && isOnlyCue(proof);
  steps.push(
    ['verify', why],
    ['proof', `${proof}: ${trustsOwnUrl ? "believed only at the request's own URL" : PROOFS[proof]}`],
  );
  if (proof === 'forged' || proof === 'mistimed') return { proof, answer: 'rejected' } as const;
  steps.push(['match', channel ? `${channel.operation.name}.callback` : 'no callback section takes it']);
  if (channel) steps.push(...readingSteps(channel.reader, message));
  const { value, problem } = orProblem(() => callbacks.read(call, use));
  if (problem) steps.push(['error', problem]);
  return { proof, answer: value ?? 'no_answer' } as const;
}

async function playReply(sample: Sample, replies: HttpReply[], compiled: Compiled, use: Session, steps: Steps) {
  const { run, call, reader } = partFor(sample, compiled, use);
  const answer = await run().catch((error: Error) => error);
  const reply = replies.at(-1);
  if (reply) steps.push(...readingSteps(reader, replyMessage(call.opened(reply, use), use)));
  if (answer instanceof Error) steps.push(['error', `${answer.message}. The transfer stays open.`]);
  return { answer: answer instanceof Error ? 'no_answer' : answer } as const;
}

function partFor(sample: Sample, { operations, balance }: Compiled, use: Session): Part {
  const { is, name, of = operations[0]?.name } = sample;
  const playing = ({ call, reader }: Omit<Part, 'run'>, run: Part['run']) => ({ call, reader, run });
  if (is === 'balance' && balance) return playing(balance, () => balance.read(use));
  const operation = operations.find((one) => one.name === of);
  if (operation) {
    const attempt = sampleAttempt(sample, operation, use);
    const { create } = operation;
    const prepare = is === 'prepare' && operation.prepare[sample.step - 1];
    const query = (is === 'status' || is === 'search') && operation[is];
    if (is === 'create') return playing(create, () => create.create(use, attempt));
    if (prepare) return playing(prepare, () => prepare.prepare(use, attempt, 'create'));
    if (query) return playing(query, async () => ({ observations: await query.run(use, attempt) }));
  }
  throw new Error(`The sample "${name}" is a reply to ${is === 'balance' ? is : `${of}.${is}`}, which is not defined.`);
}

function readingSteps(reader: Reader, message: Message): Steps {
  const items = [reader.item(message)].flat();
  return items.flatMap((item) =>
    [...reader.selectors].map(([fact, selector]): Steps[number] => {
      const { value, problem } = selector.find(message, item);
      return [
        'read',
        `${fact} = ${value === undefined ? 'nothing' : JSON.stringify(value)} (${problem ?? selector.written.replace(/\s+/g, ' ')})`,
      ];
    }),
  );
}

/** Headers are left out because they carry credentials. `rehearse` masks any secret in the rest. */
function describeRequest({ method, path, query, json, form, body }: HttpRequest): string {
  const search = Object.entries(query ?? {}).map(([name, value]) => `${name}=${value}`);
  const target = search.length > 0 ? `${path}?${search.join('&')}` : path;
  const sent = body?.toString().replace(/>\s+</g, '><') ?? stringify(json ?? form) ?? '';
  return `${method} ${target} ${sent}`.trim();
}

function sampleAttempt(sample: Sample, { name, spec, statuses, saves }: DefinedOperation, { kit }: Session): Attempt {
  const madeUp = (names: string[]) => Object.fromEntries(names.map((saved) => [saved, `sample-${saved}`]));
  const madeUpFields = Object.fromEntries(Object.keys(spec.provider_fields).map((field) => [field, '1']));
  const attempt = (key: string, theirs: Record<string, string | undefined>, saved: string[]): Attempt => ({
    key,
    refs: refs(theirs),
    saved: madeUp(saved),
    startedAt: kit.now(),
    receipt: 'sample-receipt',
    callbackUrl: GATEWAY,
    request: {
      type: name,
      amount: money('1000', statuses.amounts.currencies[0] ?? ''),
      name: 'Sample Payer',
      email: 'payer@example.com',
      ...sample.request,
      provider_fields: { ...madeUpFields, ...sample.request.provider_fields },
      phone: sample.request.bank ? undefined : readPhone(sample.request.phone ?? '+237670000123'),
      return_url: 'https://app.example/return',
      expiresAt: new Date(kit.now().getTime() + HOUR),
    },
  });
  return {
    ...attempt(sample.our_ref, { [name]: sample.their_ref }, saves.own),
    parent: saves.payment && attempt('sample-payment-ref', { collection: 'sample-payment-id' }, saves.payment),
  };
}
