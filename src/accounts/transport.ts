/** Outgoing HTTP, to providers and to apps alike. */
import http from 'node:http';
import https from 'node:https';
import axios from 'axios';
import type { Tls } from '../adapter/kit.js';

export type Outgoing = {
  method: string;
  url: string;
  headers: Record<string, string | undefined>;
  body?: Buffer | undefined;
  tls?: Tls | undefined;
};
type Incoming = { status: number; headers: Record<string, string | undefined>; body: Buffer };

/** Rejects with `NotConnected` where the request certainly did not leave, and with a plain `Error` where it may have. */
export type Transport = ((request: Outgoing, timeoutMs: number) => Promise<Incoming>) & { close(): void };

export class NotConnected extends Error {}

export const MOST_REPLY_BYTES = 2 * 1024 * 1024;

export function createTransport(): Transport {
  // Idle sockets close before servers close them: a request that meets a closing socket has an unknown outcome.
  const options = { keepAlive: true, timeout: 3000 };
  const agents = { 'http:': new http.Agent(options), 'https:': new https.Agent(options) };
  const client = axios.create({
    adapter: 'http',
    proxy: false,
    maxRedirects: 0,
    maxContentLength: MOST_REPLY_BYTES,
    responseType: 'arraybuffer',
    validateStatus: null,
    transformRequest: [],
    transformResponse: [],
    httpAgent: agents['http:'],
    httpsAgent: agents['https:'],
  });

  async function send({ method, url, headers, body, tls }: Outgoing, timeoutMs: number): Promise<Incoming> {
    if (timeoutMs <= 0) throw new NotConnected('The time for the call had passed before it was made');
    const secure = url.startsWith('https:');
    let connected = false;
    const transport = {
      request: (requestOptions: http.RequestOptions, onResponse: (response: http.IncomingMessage) => void) => {
        const request = (secure ? https : http).request({ ...requestOptions, ...tls }, onResponse);
        return request.once('socket', (socket) => {
          if (request.reusedSocket || !socket.connecting) connected = true;
          else socket.once(secure ? 'secureConnect' : 'connect', () => (connected = true));
        });
      },
    };
    const abort = new AbortController();
    const timer = setTimeout(() => abort.abort(), timeoutMs);
    try {
      const sent = { 'user-agent': 'momogate', 'content-type': false, ...headers };
      const reply = await client.request<Buffer>({
        method,
        url,
        headers: sent,
        data: body,
        transport,
        signal: abort.signal,
      });
      return { status: reply.status, headers: Object.fromEntries(Object.entries(reply.headers)), body: reply.data };
    } catch (error) {
      // A new error, because the library's carries the whole request, credentials included.
      const { code, message } = error as NodeJS.ErrnoException;
      const cause = abort.signal.aborted
        ? `timed out after ${timeoutMs} ms`
        : /maxContentLength/.test(message)
          ? 'the reply is too large'
          : code;
      throw connected ? new Error(`No answer: ${cause}`) : new NotConnected(`No connection: ${cause}`);
    } finally {
      clearTimeout(timer);
    }
  }
  return Object.assign(send, { close: () => Object.values(agents).forEach((agent) => agent.destroy()) });
}
