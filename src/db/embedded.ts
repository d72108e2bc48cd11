import { randomBytes } from 'node:crypto';
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { lock } from 'proper-lockfile';
import { connect, type Database } from './database.js';
import { askForPassword } from './password-gate.js';

export class FolderInUse extends Error {}

/** Postgres in this process (PGlite), for test-mode accounts: it does not sync to disk, and serves one connection. */
export async function openEmbedded(folder: string, overTcp = process.platform === 'win32'): Promise<Database> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  // PGlite lets a second process open its folder, and then loses rows, so the folder is locked. The retries last long
  // enough for the lock of a killed process to go stale.
  const options = {
    lockfilePath: join(folder, 'lock'),
    stale: 5000,
    retries: { retries: 7, factor: 1, minTimeout: 1000 },
  };
  const unlock = await lock(folder, options).catch(() => {
    throw new FolderInUse(
      `The embedded database in ${folder} is open in another process. Stop that one, or set database_url.`,
    );
  });
  const [{ PGlite }, { PGLiteSocketServer }] = await Promise.all([
    import('@electric-sql/pglite'),
    import('@electric-sql/pglite-socket'),
  ]);
  const db = await PGlite.create(join(folder, 'postgres'));
  // The socket is in a private temporary folder, because the data folder's path can be too long for a socket. Windows
  // uses a loopback port instead.
  const sockets = await mkdtemp(join(tmpdir(), 'momogate-'));
  const address = overTcp ? { host: '127.0.0.1', port: 0 } : { path: join(sockets, '.s.PGSQL.5432') };
  const server = new PGLiteSocketServer({ db, ...address, maxConnections: 2 });
  // The library has no hook for a new connection, so its own handler is wrapped. Were that renamed, this would throw.
  const password = randomBytes(32).toString('hex');
  const handle = server['handleConnection'].bind(server);
  server['handleConnection'] = (socket: Socket) => askForPassword(socket, password, () => handle(socket));
  await server.start();
  return connect({
    url: `postgres://postgres:${password}@${overTcp ? server.getServerConn() : `${encodeURIComponent(sockets)}:5432`}/postgres`,
    poolSize: 1,
    prepare: false,
    async onClose() {
      await server.stop();
      await rm(sockets, { recursive: true, force: true });
      await db.close();
      await unlock();
    },
  });
}
