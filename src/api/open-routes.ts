/** What anyone may read: the health checks, the API's description, and the page that payers come back to. */
import type { Router } from '@koa/router';
import { Problem } from '../domain/problem.js';
import type { Gateway } from '../runtime/gateway.js';
import { openApiDocument } from './contract/openapi.js';
import { REFERENCE_POLICY, referencePage } from './reference/page.js';

const RETURN_PAGE = `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Payment</title><p>You can close this page and go back to the app, which will show how the payment went.</p></html>`;

function describe(url: string) {
  const document = openApiDocument(url);
  return { url, json: JSON.stringify(document), page: referencePage(document) };
}

export function openRoutes(router: Router, gateway: Gateway, isDraining: () => boolean): void {
  // Made once for each public_url, so that callers with no key cannot keep the process busy.
  let kept: ReturnType<typeof describe> | undefined;
  function description() {
    const { publicUrl } = gateway.setup.urls;
    if (kept?.url !== publicUrl) kept = describe(publicUrl);
    return kept;
  }

  router.get('/healthz', (ctx) => {
    ctx.body = { status: 'ok' };
  });
  router.get('/readyz', async (ctx) => {
    if (isDraining()) throw new Problem('unavailable', 'This instance is shutting down.');
    const fault = await gateway.health.fault();
    if (fault) throw new Problem('unavailable', fault);
    ctx.body = { status: 'ready' };
  });
  router.get('/openapi.json', (ctx) => {
    ctx.body = description().json;
    ctx.type = 'json';
  });
  router.get('/docs', (ctx) => {
    ctx.set('Content-Security-Policy', REFERENCE_POLICY);
    ctx.body = description().page;
  });
  router.get('/return', (ctx) => {
    ctx.body = RETURN_PAGE;
  });
}
