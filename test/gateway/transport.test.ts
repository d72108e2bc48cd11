/** Every call ends within its time limit, and says whether its request may have left. */
import { once } from 'node:events';
import { createServer } from 'node:net';
import { afterAll, expect, test } from '@jest/globals';
import { createTransport, NotConnected } from '../../src/accounts/transport.js';

const transport = createTransport();
afterAll(() => transport.close());

/** Posts to a server that answers the first bytes with `reply`, and then leaves the connection open. */
async function failureAfter(reply, scheme = 'http') {
  const sockets = [];
  const server = createServer((socket) => {
    sockets.push(socket);
    socket.on('error', () => undefined).once('data', () => socket.write(reply));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `${scheme}://127.0.0.1:${server.address().port}`;
  const call = transport({ method: 'POST', url, headers: {}, body: Buffer.from('{}') }, 300);
  return call
    .catch((error) => error)
    .finally(() => {
      for (const socket of sockets) socket.destroy();
      server.close();
    });
}

test.each([
  ['says nothing', ''],
  ['stops within its headers', 'HTTP/1.1 200 OK\r\nContent-'],
  ['stops within a body of stated length', 'HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{}'],
  ['stops within a body of no stated length', 'HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{}'],
  ['stops within a compressed body', 'HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 9\r\n\r\n'],
  ['switches protocols', 'HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n'],
])(
  'a request may have arrived at a server that %s',
  async (_, reply) => {
    const error = await failureAfter(reply);
    expect(error.message).toBe('No answer: timed out after 300 ms');
    expect(error).not.toBeInstanceOf(NotConnected);
  },
  5000,
);

test('a request has not left while the TLS handshake is unfinished', async () => {
  const error = await failureAfter('', 'https');
  expect(error.message).toBe('No connection: timed out after 300 ms');
  expect(error).toBeInstanceOf(NotConnected);
});
