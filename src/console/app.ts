import { Router } from '@koa/router';
import Koa from 'koa';
import type { Gateway } from '../runtime/gateway.js';
import { assetRoutes } from './assets/routes.js';
import { refuseOtherSites, securityHeaders } from './guard.js';
import { metricsRoute } from './metrics.js';
import { auditPage } from './pages/audit.js';
import { batchPage } from './pages/batch.js';
import { batchActions } from './pages/batch-actions.js';
import { batchesPage } from './pages/batches.js';
import { bulkDecisions } from './pages/bulk-decisions.js';
import { caseGroupPage } from './pages/case-group.js';
import { casesPage } from './pages/cases.js';
import { codesPage } from './pages/codes.js';
import { documentsPage } from './pages/documents.js';
import { enrolPage } from './pages/enrol.js';
import { errorPages } from './pages/error.js';
import { floatPage } from './pages/float.js';
import { floatProofPage } from './pages/float-proof.js';
import { overviewPage } from './pages/overview.js';
import { pauseActions } from './pages/pause-actions.js';
import { playgroundPages } from './pages/playground.js';
import { proofPage } from './pages/proof.js';
import { providersPages } from './pages/providers.js';
import { searchPage } from './pages/search.js';
import { signInPage } from './pages/sign-in.js';
import { ssoRoutes } from './pages/sso.js';
import { statementPage } from './pages/statement.js';
import { statementsPage } from './pages/statements.js';
import { timeZonePage } from './pages/time-zone.js';
import { totalsPage } from './pages/totals.js';
import { transferPage } from './pages/transfer.js';
import { transferActions } from './pages/transfer-actions.js';
import { transfersPage } from './pages/transfers.js';
import type { Playground } from './playground.js';
import { Site } from './site.js';

const PAGES = [
  overviewPage,
  searchPage,
  transfersPage,
  transferPage,
  transferActions,
  documentsPage,
  batchesPage,
  batchPage,
  batchActions,
  proofPage,
  casesPage,
  caseGroupPage,
  bulkDecisions,
  providersPages,
  pauseActions,
  timeZonePage,
  codesPage,
  floatPage,
  floatProofPage,
  statementsPage,
  statementPage,
  totalsPage,
  auditPage,
];

/** The admin listener: the console and metrics. */
export function adminApp(gateway: Gateway, playground?: Playground): Koa {
  const open = new Router({ sensitive: true });
  const site = new Site(gateway);
  assetRoutes(open);
  metricsRoute(open, gateway);
  for (const add of [signInPage, enrolPage, ssoRoutes]) add(open, gateway);
  for (const add of PAGES) add(site);
  if (playground) playgroundPages(site, playground);

  const app = new Koa();
  // `errorPages` handles every other error, so only a dropped connection gets this far.
  app.on('error', (error) => gateway.log.debug({ err: error }, 'connection lost'));
  app.use(securityHeaders).use(errorPages(gateway)).use(refuseOtherSites);
  app.use(open.routes()).use(site.routes());
  return app;
}
