import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll } from '@jest/globals';
import { stringify } from 'yaml';

/** A user's configuration folder, and a server that stands for every real provider's host and counts its connections. */
export function useOwnConfig() {
  const folder = mkdtempSync(join(tmpdir(), 'momogate-own-'));
  const server = createServer((_, response) => response.end());
  const own = {
    directory: join(folder, 'config'),
    data: join(folder, 'data'),
    realHost: { url: '', connections: 0 },
    write(file, content) {
      const path = join(own.directory, file);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, typeof content === 'string' ? content : stringify(content));
    },
    writeAccount: (id, file) =>
      own.write(`providers/${id}.yaml`, { mode: 'live', base_url: own.realHost.url, ...file }),
  };
  server.on('connection', () => own.realHost.connections++);
  beforeAll(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    own.realHost.url = `http://127.0.0.1:${server.address().port}`;
  });
  afterAll(async () => {
    server.closeAllConnections();
    await once(server.close(), 'close');
    rmSync(folder, { recursive: true, force: true });
  });
  return own;
}

export const UNSET = '${A_SECRET_THAT_IS_NOT_SET}';

export const MTN_GHANA = {
  adapter: 'mtn-momo',
  allowed_sources: ['192.0.2.1'],
  settings: {
    target_environment: 'mtnghana',
    currency: 'GHS',
    disbursement: { subscription_key: UNSET, api_user: UNSET, api_key: '${file:no-such-file}' },
  },
};
