import { createHmac } from 'node:crypto';
import type { HttpReply, HttpRequest, Json, Kit } from '../../src/adapter/index.js';
import { unanswered } from './statuses.js';

type Credentials = { api_key: string; request_signing_secret?: string | undefined };
export type Api = ReturnType<typeof connect>;

export function answerOf(reply: HttpReply): Json {
  if (reply.status >= 300 || !reply.json) throw unanswered(reply);
  return reply.json;
}

export function connect({ api_key, request_signing_secret: secret }: Credentials, kit: Kit) {
  function send(request: HttpRequest) {
    const time = Math.floor(kit.now().getTime() / 1000);
    const hmac = secret && createHmac('sha256', secret).update(`${time}${request.body?.toString() ?? ''}`);
    const headers = {
      ...request.headers,
      authorization: `Bearer ${api_key}`,
      'content-type': request.body && 'application/json',
      'wave-signature': hmac ? `t=${time},v1=${hmac.digest('hex')}` : undefined,
    };
    return kit.http({ ...request, headers });
  }
  return {
    post: (path: string, body?: Record<string, string | undefined>, more?: Pick<HttpRequest, 'headers' | 'readOnly'>) =>
      send({ method: 'POST', path, body: body && Buffer.from(JSON.stringify(body)), ...more }),
    read: async (path: string, query?: HttpRequest['query']) => answerOf(await send({ method: 'GET', path, query })),
  };
}
