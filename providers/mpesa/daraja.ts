/** How Daraja is called, and how it spells times and lists. */
import {
  accessToken,
  basic,
  HOUR,
  type HttpReply,
  type Json,
  type Kit,
  list,
  noVerdict,
  Throttled,
  text,
} from '../../src/adapter/index.js';
import type { Settings } from './settings.js';

const DEAD_TOKEN = ['404.001.03', '400.003.01', '401.002.01', '401.001'];
const THROTTLED = ['500.003.02', '500.003.03'];

export const errorCode = ({ json }: HttpReply): string => text(json, 'errorCode') ?? '';
export const errorMessage = ({ json }: HttpReply): string => text(json, 'errorMessage') ?? '';

/**
 * The Daraja app lacks the product for this call. The codes are those of a dead token, but logging in again won't help.
 */
export const lacksProduct = (reply: HttpReply): boolean => /no api ?product match/i.test(errorMessage(reply));

export const isDeadToken = (reply: HttpReply): boolean =>
  !lacksProduct(reply) && (reply.status === 401 || DEAD_TOKEN.includes(errorCode(reply)));

export const isThrottled = (reply: HttpReply): boolean => THROTTLED.includes(errorCode(reply));

/** Daraja has only queued the request. Some calls spell the zero with several digits. */
export const isQueued = ({ status, json }: HttpReply): boolean =>
  status < 300 && /^0+$/.test(text(json, 'ResponseCode') ?? '');

export function unanswered(reply: HttpReply): Error {
  const error = noVerdict(reply, 'errorMessage', 'ResponseDescription', 'ResponseMessage');
  return isThrottled(reply) ? new Throttled(error.message) : error;
}

export function connect(settings: Settings, kit: Kit) {
  const token = accessToken(
    'daraja',
    {
      method: 'GET',
      path: '/oauth/v1/generate',
      query: { grant_type: 'client_credentials' },
      headers: { authorization: basic(settings.consumer_key, settings.consumer_secret) },
    },
    isDeadToken,
  );
  return {
    settings,
    kit,
    token,
    post: (path: string, json: object) => kit.http({ method: 'POST', path, json, token }),
    query: (path: string, json: object) => kit.http({ method: 'POST', path, json, token, readOnly: true }),
  };
}

export type Daraja = ReturnType<typeof connect>;

/** `YYYY-MM-DD HH:mm:ss` in Nairobi, which is UTC+3 all year. */
export const nairobiTime = (time: Date): string =>
  new Date(time.getTime() + 3 * HOUR).toISOString().slice(0, 19).replace('T', ' ');

/** Epoch milliseconds. A time that names no zone is Nairobi's. */
export function readTime(time = ''): number | undefined {
  const local = /^(\d{4})-?(\d\d)-?(\d\d)[ T]?(\d\d):?(\d\d):?(\d\d)$/;
  return Date.parse(time.replace(local, '$1-$2-$3T$4:$5:$6+03:00')) || undefined;
}

/** The values under one name in a list of name and value pairs. Some results write the names with spaces. */
export const valuesNamed = (json: Json | undefined, path: string, name: string): string[] =>
  list(json, path)
    .filter((item) => text(item, 'Key', 'Name')?.replaceAll(' ', '') === name)
    .flatMap((item) => text(item, 'Value') ?? []);
