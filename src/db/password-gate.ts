/** PGlite lets anyone in. This asks for a password first, in PostgreSQL's own protocol. */
import { createHash, timingSafeEqual } from 'node:crypto';
import type { Socket } from 'node:net';

const PATIENCE_MS = 5000;
const MOST_BYTES = 4096;

function message(type: string, body: string): Buffer {
  const bytes = Buffer.from(`${type}\0\0\0\0${body}`);
  bytes.writeUInt32BE(bytes.length - 1, 1);
  return bytes;
}

const SEND_PASSWORD = message('R', '\0\0\0\x03');
const REFUSED = message('E', 'SFATAL\0C28P01\0Mpassword authentication failed\0\0');

const hashOf = (bytes: Buffer) => createHash('sha256').update(bytes).digest();

/** Calls `onAccepted` once the client has given the password. Its start-up message is put back for PGlite to read. */
export function askForPassword(socket: Socket, password: string, onAccepted: () => void): void {
  const timer = setTimeout(() => socket.destroy(), PATIENCE_MS).unref();
  let received = Buffer.alloc(0);
  let startup: Buffer | undefined;

  /** The next whole message, whose length is written `offset` bytes in. */
  function take(offset: number): Buffer | undefined {
    const length = received.length >= offset + 4 ? offset + received.readUInt32BE(offset) : Infinity;
    if (received.length < length) return undefined;
    const taken = received.subarray(0, length);
    received = received.subarray(length);
    return taken;
  }

  function onData(chunk: Buffer): void {
    received = Buffer.concat([received, chunk]);
    if (received.length > MOST_BYTES) return void socket.destroy();
    if (!startup && (startup = take(0))) socket.write(SEND_PASSWORD);
    const answer = startup && take(1);
    if (!startup || !answer) return;
    socket.off('data', onData).pause();
    if (!timingSafeEqual(hashOf(answer), hashOf(message('p', `${password}\0`)))) {
      return void socket.end(REFUSED, () => socket.destroy());
    }
    clearTimeout(timer);
    socket.unshift(startup);
    onAccepted();
    socket.resume();
  }

  socket.on('error', () => socket.destroy()).on('data', onData);
}
