import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';

const DEBIAN = '/usr/lib/postgresql';
const NOBODY = { uid: 65534, gid: 65534 };

const urlAt = (port) => `postgres://postgres@127.0.0.1:${port}/postgres`;

/** The folder with the system's PostgreSQL server programs, if there is one. */
export function postgresBinaries() {
  const debian = existsSync(DEBIAN) ? readdirSync(DEBIAN).toSorted((a, b) => b - a) : [];
  const folders = [...debian.map((version) => join(DEBIAN, version, 'bin')), ...process.env.PATH.split(delimiter)];
  const found = folders.find((folder) => ['initdb', 'postgres'].every((program) => existsSync(join(folder, program))));
  // The PATH may have links to only some of them.
  return found && dirname(realpathSync(join(found, 'initdb')));
}

const LANES = 16;
let turn = randomBytes(2).readUInt16BE();

/**
 * A port below the range that the system hands to outgoing connections, so that it stays free until it is used. Each
 * test worker takes its own ports in turn, and leaves the next one for a sandbox's console.
 */
export async function freePort() {
  for (;;) {
    const port = 10_000 + 2 * (LANES * (turn++ % 680) + (Number(process.env.JEST_WORKER_ID ?? 0) % LANES));
    const server = createServer();
    const listening = await once(server.listen(port, '127.0.0.1'), 'listening').catch(() => undefined);
    if (!listening) continue;
    await once(server.close(), 'close');
    return port;
  }
}

export async function runSql(url, text, values) {
  const client = new pg.Client(url);
  client.on('error', () => undefined);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

async function untilRows(url, query) {
  for (let tries = 0; tries < 1200; tries++) {
    if ((await runSql(url, query).catch(() => [])).length > 0) return;
    await sleep(50);
  }
  throw new Error(`PostgreSQL gave no row for: ${query}`);
}

/** A private server on loopback, with fsync on. `halt` and `resume` stop and start it with its data kept. */
export async function startCluster(settings = {}, parent = tmpdir()) {
  const binaries = postgresBinaries();
  if (!binaries) throw new Error('This needs the PostgreSQL server programs (initdb, postgres). Install them.');
  const home = mkdtempSync(join(parent, 'momogate-postgres-'));
  let folder = join(home, 'first');
  // Postgres refuses to run as root.
  const user = process.getuid?.() === 0 ? NOBODY : {};
  if (user.uid) chownSync(home, user.uid, user.gid);
  const options = { ...user, cwd: home, env: { ...process.env, LC_ALL: 'C' } };
  const initdb = ['-D', folder, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-sync'];
  execFileSync(join(binaries, 'initdb'), initdb, { ...options, stdio: 'pipe' });

  const port = await freePort();
  const url = urlAt(port);
  const all = { listen_addresses: '127.0.0.1', unix_socket_directories: '', max_connections: 300, ...settings };

  /** Resolves with the way to stop the server. `QUIT` is a crash, from which it recovers at its next start. */
  async function run(data, onPort) {
    // The shell waits on its input, so the server stops when this process ends, however it ends.
    // It is detached, or a Ctrl-C would end it behind our back and leave `halt` waiting for ever.
    const script = '"$@" & server=$!; read signal; kill -${signal:-INT} $server; wait';
    const flags = Object.entries({ ...all, port: onPort }).flatMap(([name, value]) => ['-c', `${name}=${value}`]);
    const command = ['-c', script, 'sh', join(binaries, 'postgres'), '-D', data, ...flags];
    const shell = spawn('sh', command, { ...options, stdio: ['pipe', 'ignore', 'ignore'], detached: true });
    await untilRows(urlAt(onPort), 'select 1');
    return async (signal = 'INT') => {
      if (shell.exitCode !== null) return;
      shell.stdin.end(`${signal}\n`);
      await once(shell, 'exit');
    };
  }

  let stopServer;
  let stopStandby;
  const resume = async () => {
    stopServer = await run(folder, port);
  };
  const halt = (signal) => stopServer(signal);

  /** A synchronous standby. `takeOver` promotes it and gives it the halted server's address. */
  async function addStandby() {
    const copy = join(home, 'standby');
    execFileSync(join(binaries, 'pg_basebackup'), ['-d', url, '-D', copy, '-R', '-c', 'fast', '--no-sync'], options);
    const standbyPort = await freePort();
    stopStandby = await run(copy, standbyPort);
    await runSql(url, `alter system set synchronous_standby_names = '*'`);
    await runSql(url, 'select pg_reload_conf()');
    await untilRows(url, `select from pg_stat_replication where sync_state = 'sync'`);
    return {
      async takeOver() {
        await runSql(urlAt(standbyPort), 'select pg_promote()');
        await stopStandby();
        folder = copy;
        await resume();
      },
    };
  }

  await resume();
  return {
    url,
    binaries,
    halt,
    resume,
    addStandby,
    async stop() {
      await halt('QUIT');
      await stopStandby?.();
      rmSync(home, { recursive: true, force: true });
    },
  };
}

/** A new database on the server, empty or a copy of `template`. */
export async function createDatabase(serverUrl, template = 'template0') {
  const name = `momogate_test_${randomBytes(6).toString('hex')}`;
  await runSql(serverUrl, `create database ${name} template ${template}`);
  const url = new URL(serverUrl);
  url.pathname = `/${name}`;
  return { name, url: url.href, drop: () => runSql(serverUrl, `drop database if exists ${name} with (force)`) };
}
