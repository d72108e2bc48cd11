/** The embedded database on a loopback port, as Windows has it. */
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import pg from 'pg';
import { openEmbedded } from '../../src/db/embedded.js';

test('it serves only a client that has its password', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'momogate-embedded-'));
  const database = await openEmbedded(folder, true);
  try {
    await database.query('create table notes as select 1 as n');
    const url = new URL(database.knex.client.config.connection.connectionString);
    expect(url.hostname).toBe('127.0.0.1');
    const stranger = new pg.Client({ host: url.hostname, port: url.port, user: 'postgres', password: 'postgres' });
    await expect(stranger.connect()).rejects.toMatchObject({ code: '28P01' });

    // PGlite would run a query that came with no start-up message at all.
    const query = Buffer.from('Q\0\0\0\x15drop table notes\0');
    const socket = connect(Number(url.port), url.hostname, () => socket.end(query));
    await once(socket.resume(), 'close');
    expect(await database.query('select n from notes')).toEqual([{ n: 1 }]);
  } finally {
    await database.close();
    rmSync(folder, { recursive: true });
  }
}, 120_000);
