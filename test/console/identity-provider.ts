import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import Provider from 'oidc-provider';

const LOGIN_PAGE = `<!doctype html><title>Identity provider</title>
  <form method="post"><label>Account <input name="login"></label><button>Continue</button></form>`;

/** A real OpenID provider on loopback. `people` maps a subject to its claims, and a test may change them. */
export async function startIdentityProvider(consoleUrl, people) {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const client = { client_id: 'console', client_secret: 'the secret of the console: 100% +safe' };
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const provider = new Provider(issuer, {
    clients: [{ ...client, redirect_uris: [`${consoleUrl}/sign-in/sso/callback`] }],
    jwks: { keys: [privateKey.export({ format: 'jwk' })] },
    cookies: { keys: ['the cookie key of the identity provider'] },
    claims: { email: ['email', 'email_verified'], profile: ['preferred_username', 'access'] },
    features: { devInteractions: { enabled: false } },
    pkce: { required: () => true },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...people[sub] }) }),
    async loadExistingGrant({ oidc }) {
      const grant = new provider.Grant({ clientId: client.client_id, accountId: oidc.session.accountId });
      grant.addOIDCScope('openid email profile');
      await grant.save();
      return grant;
    },
  });
  const serve = provider.callback();
  server.on('request', async (request, response) => {
    if (!request.url.startsWith('/interaction/')) return serve(request, response);
    if (request.method === 'GET') return response.setHeader('content-type', 'text/html').end(LOGIN_PAGE);
    const accountId = new URLSearchParams(await text(request)).get('login');
    const result = people[accountId] ? { login: { accountId } } : { error: 'access_denied' };
    await provider.interactionFinished(request, response, result);
  });
  return {
    settings: { issuer, ...client, console_url: consoleUrl },
    async stop() {
      server.closeAllConnections();
      await once(server.close(), 'close');
    },
  };
}
