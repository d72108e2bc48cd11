/** Makes once what every test file would otherwise make for itself. The workers find it in the environment. */
import { existsSync, mkdtempSync, rmSync, statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createDatabase, postgresBinaries, startCluster } from '../support/postgres.js';
import { bundleCli } from './bundle-cli.js';
import { compileInto } from './compile.js';

/** These spare the disk. `fsync` stays on, because a gateway with a live account refuses a server without it. */
const LIGHT_SETTINGS = { wal_level: 'minimal', max_wal_senders: 0, full_page_writes: 'off', wal_init_zero: 'off' };

/** Linux keeps this folder in memory, where a commit costs less. A container often has only 64 MB of it. */
const IN_MEMORY = '/dev/shm';
const NEEDED_BYTES = 4e9;

function hasRoom(folder) {
  const { bavail = 0, bsize = 0 } = existsSync(folder) ? statfsSync(folder) : {};
  return bavail * bsize > NEEDED_BYTES;
}

/** Tests use DATABASE_URL, or else a private server from the system's programs, or else the embedded database. */
async function findServer(cleanUps) {
  if (process.env.DATABASE_URL) return;
  if (postgresBinaries()) {
    const cluster = await startCluster(LIGHT_SETTINGS, hasRoom(IN_MEMORY) ? IN_MEMORY : tmpdir());
    cleanUps.push(() => cluster.stop());
    process.env.DATABASE_URL = cluster.url;
  } else if (process.env.CI) {
    throw new Error('CI must not skip the race tests: install PostgreSQL, or set DATABASE_URL.');
  } else {
    console.warn(
      '\nNo PostgreSQL server found. Using the embedded database, and skipping the tests that need real concurrency.',
    );
  }
}

async function migrateAndClose(database) {
  const { migrate } = await import('../../src/db/migrate.js');
  await migrate(database).finally(() => database.close());
}

/** A migrated database for each rig to copy. Resolves with its name on the server, or with its folder if embedded. */
async function makeTemplate(scratch, cleanUps) {
  if (!process.env.DATABASE_URL) {
    const { openEmbedded } = await import('../../src/db/embedded.js');
    const folder = join(scratch, 'template');
    await migrateAndClose(await openEmbedded(folder));
    return folder;
  }
  const { connect } = await import('../../src/db/database.js');
  const { name, url, drop } = await createDatabase(process.env.DATABASE_URL);
  cleanUps.push(drop);
  await migrateAndClose(connect({ url, poolSize: 1, prepare: false }));
  return name;
}

export default async function setUp() {
  const scratch = mkdtempSync(join(tmpdir(), 'momogate-tests-'));
  const cleanUps = [() => rmSync(scratch, { recursive: true, force: true })];
  globalThis.cleanUpAfterTests = async () => {
    for (const cleanUp of cleanUps.toReversed()) await cleanUp();
  };
  try {
    [process.env.TEST_COMPILED, process.env.TEST_CLI] = await Promise.all([
      compileInto(join(scratch, 'compiled.json')),
      bundleCli(join(scratch, 'cli')),
    ]);
    await import('./typescript.js');
    await findServer(cleanUps);
    process.env.TEST_TEMPLATE = await makeTemplate(scratch, cleanUps);
  } catch (error) {
    await globalThis.cleanUpAfterTests();
    throw error;
  }
}
