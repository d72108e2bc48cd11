import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/**
 * A TCP proxy on loopback, in front of the PostgreSQL server at `databaseUrl`, that can go silent as a proxy does
 * in a failover: its connections stay open, carry nothing, and do not answer a close.
 *
 * @param {string} databaseUrl
 */
export async function startSilentProxy(databaseUrl) {
  const url = new URL(databaseUrl);
  const target = { host: url.hostname, port: Number(url.port || 5432), noDelay: true };
  /** @type {Set<{ client: import('node:net').Socket, server?: import('node:net').Socket, silent: boolean }>} */
  const links = new Set();
  let silentToNew = false;
  /** @type {string | undefined} */
  let trigger;

  const proxy = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    const server = silentToNew ? undefined : connect(target);
    const link = { client, server, silent: silentToNew };
    links.add(link);
    const end = () => {
      if (link.silent) return;
      links.delete(link);
      client.end();
      server?.end();
    };
    for (const socket of [client, server]) socket?.on('error', end).on('end', end);
    client.on('data', (data) => {
      if (trigger !== undefined && !link.silent && data.includes(trigger)) {
        trigger = undefined;
        link.silent = true;
      }
      if (!link.silent) server?.write(data);
    });
    server?.on('data', (data) => link.silent || client.write(data));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  url.host = `127.0.0.1:${/** @type {import('node:net').AddressInfo} */ (proxy.address()).port}`;

  return {
    /** `databaseUrl`, by way of the proxy. */
    url: url.href,
    /** The connections that are open now go silent for good. With `newToo`, so do new ones until `restore`. */
    silence({ newToo = false } = {}) {
      silentToNew = newToo;
      for (const link of links) link.silent = true;
    },
    /**
     * The next connection to send `text` goes silent, and the server never gets it.
     *
     * @param {string} text
     */
    silenceAt(text) {
      trigger = text;
    },
    /** New connections work again. Silent ones stay silent, but the server sees them close and frees their locks. */
    restore() {
      silentToNew = false;
      trigger = undefined;
      for (const { silent, server } of links) if (silent) server?.destroy();
    },
    async close() {
      for (const { client, server } of links) for (const socket of [client, server]) socket?.destroy();
      await once(proxy.close(), 'close');
    },
  };
}
