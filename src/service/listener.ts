import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type Koa from 'koa';
import { SECOND } from '../domain/time.js';

export type Listener = { url: string; close(graceMs: number): Promise<void> };

export async function listen(
  app: Koa,
  { host, port }: { host: string; port: number },
  requestTimeout = 15 * SECOND,
): Promise<Listener> {
  const handle = app.callback();
  // `keepAliveTimeout` is longer than a load balancer keeps an idle connection, so a callback never meets one that is
  // closing.
  const options = {
    headersTimeout: 10 * SECOND,
    requestTimeout,
    keepAliveTimeout: 65 * SECOND,
    connectionsCheckingInterval: SECOND,
  };
  const server = createServer(options, (request, response) => void handle(request, response));
  await once(server.listen({ host, port, backlog: 4096 }), 'listening');
  const bound = (server.address() as AddressInfo).port;
  return {
    url: `http://${host.includes(':') ? `[${host}]` : host}:${bound}`,
    /** Lets requests under way finish. */
    async close(graceMs) {
      const closed = new Promise((resolve) => server.close(resolve));
      server.on('request', (_, response) => response.headersSent || response.setHeader('Connection', 'close'));
      const idle = setInterval(() => server.closeIdleConnections(), 50);
      const limit = setTimeout(() => server.closeAllConnections(), graceMs);
      await closed;
      clearInterval(idle);
      clearTimeout(limit);
    },
  };
}
