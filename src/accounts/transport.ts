/** Outgoing HTTP, to providers and to apps alike. */
import http from 'node:http';
import https from 'node:https';
import axios, { AxiosHeaders } from 'axios';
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

/** The adapter is called directly, because merging defaults and running interceptors is a large part of axios's cost. */
const overHttp = axios.getAdapter('http');

export function createTransport(): Transport {
  // Idle sockets close before servers close them: a request that meets a closing socket has an unknown outcome.
  const options = { keepAlive: true, timeout: 3000 };
  const agents = { 'http:': new http.Agent(options), 'https:': new https.Agent(options) };

  async function send({ method, url, headers, body, tls }: Outgoing, timeoutMs: number): Promise<Incoming> {
    if (timeoutMs <= 0) throw new NotConnected('The time for the call had passed before it was made');
    const secure = url.startsWith('https:');
    let [connected, timedOut] = [false, false];
    let timer: NodeJS.Timeout | undefined;
    function request(requestOptions: http.RequestOptions, onResponse: (response: http.IncomingMessage) => void) {
      const made = (secure ? https : http).request(Object.assign(requestOptions, tls), onResponse);
      // The limit is on the whole call. A socket's own timeout would start again with each byte.
      timer = setTimeout(() => {
        timedOut = true;
        made.destroy();
        // Destroying does not always fail the call. A reply of no stated length would look whole, and a request that
        // was answered with "101 Switching Protocols" has closed already, with neither a reply nor an error.
        made.emit('error', new Error('timed out'));
      }, timeoutMs);
      return made.once('socket', (socket) => {
        if (made.reusedSocket || !socket.connecting) connected = true;
        else socket.once(secure ? 'secureConnect' : 'connect', () => (connected = true));
      });
    }
    try {
      const reply = await overHttp({
        method,
        url,
        headers: new AxiosHeaders({ accept: '*/*', 'user-agent': 'momogate', ...headers }),
        data: body,
        transport: { request },
        proxy: false,
        maxRedirects: 0,
        maxContentLength: MOST_REPLY_BYTES,
        responseType: 'arraybuffer',
        httpAgent: agents['http:'],
        httpsAgent: agents['https:'],
      });
      return { status: reply.status, headers: Object.fromEntries(Object.entries(reply.headers)), body: reply.data };
    } catch (error) {
      // A new error is thrown, because the library's carries the whole request, credentials included.
      const { code, message } = error as NodeJS.ErrnoException;
      const other = /maxContentLength/.test(message) ? 'the reply is too large' : code;
      const cause = timedOut ? `timed out after ${timeoutMs} ms` : other;
      throw connected ? new Error(`No answer: ${cause}`) : new NotConnected(`No connection: ${cause}`);
    } finally {
      clearTimeout(timer);
    }
  }
  return Object.assign(send, { close: () => Object.values(agents).forEach((agent) => agent.destroy()) });
}
