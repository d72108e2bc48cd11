/** Adds pages and forms to the console. Each gets the same sign-in check, permission check and error handling. */
import { Router, type RouterContext } from '@koa/router';
import type { VNode } from 'preact';
import { audit } from '../cases/audit.js';
import { Overtaken } from '../cases/decisions.js';
import { Problem } from '../domain/problem.js';
import type { Gateway } from '../runtime/gateway.js';
import { StatementError } from '../statements/errors.js';
import { checkApproval } from './approval.js';
import { countWaiting } from './figures/waiting.js';
import { formOf, textFields, type Values, withUpload } from './forms.js';
import {
  type ConsoleState,
  checkCsrfToken,
  localPath,
  referringPath,
  requirePermission,
  requireSession,
} from './guard.js';
import { type Ended, once } from './once.js';
import { VisitContext } from './parts/visit.js';
import { seeOther, sendPage } from './responses.js';
import { may, type Permission, type Role } from './roles.js';
import { isLive, type Notice, touchSession } from './sessions.js';

export type ConsoleContext = RouterContext<ConsoleState>;

export type Submission = {
  params: Record<string, string | undefined>;
  values: Values;
  by: string;
  /**
   * Call this before an action that was sent with `ApprovalForm`. It throws unless the operator has proved afresh who
   * they are, and is a different person from each proposer. Pass null if no operator proposed the action.
   */
  approves: (...proposers: (string | null)[]) => Promise<void>;
};

/** What to tell the operator, on the page that the form came from unless `goTo` names another. */
export type Done = string | Outcome;
type Outcome = { text: string; goTo?: string; tone?: Notice['tone'] };

type Run = (submission: Submission) => Promise<Done>;

const isBadInput = (error: unknown): error is Error =>
  error instanceof StatementError || (error instanceof Problem && error.code === 'invalid_request');

/** Every route behind sign-in, and the permission that each needs. */
class RouteTable {
  readonly router = new Router<ConsoleState>({ sensitive: true });
  private readonly needs = new Map<unknown, Permission>();

  constructor(private readonly gateway: Gateway) {}

  add(
    method: 'GET' | 'POST',
    path: string,
    permission: Permission,
    handle: (ctx: ConsoleContext) => Promise<void>,
  ): void {
    this.router.register(path, [method], [requireSession(this.gateway), requirePermission(permission), handle]);
    this.needs.set(this.router.stack.at(-1), permission);
  }

  /** Pages use this to offer only the links and forms that the role can use. */
  allows(role: Role, method: string, url: string): boolean {
    const [route] = this.router.match(url.replace(/\?.*/s, ''), method).pathAndMethod;
    const permission = this.needs.get(route);
    return permission !== undefined && may(role, permission);
  }
}

/** A route is for the role `operator` alone, unless it is added through `needing`: `site.needing('read').page(…)`. */
export class Site {
  constructor(
    readonly gateway: Gateway,
    private readonly permission: Permission = 'decide',
    private readonly table = new RouteTable(gateway),
  ) {}

  needing(permission: Permission): Site {
    return new Site(this.gateway, permission, this.table);
  }

  routes() {
    return this.table.router.routes();
  }

  /**
   * Adds a page. `build` may return a path to redirect to. If it refuses the query's filters, the page is shown without
   * them.
   */
  page(path: string, build: (ctx: ConsoleContext) => VNode | string | Promise<VNode | string>): void {
    this.table.add('GET', path, this.permission, async (ctx) => {
      let page: VNode | string;
      try {
        page = await build(ctx);
      } catch (error) {
        if (!isBadInput(error) || !ctx.querystring) throw error;
        const form = { action: ctx.path, values: textFields(ctx.query) };
        ctx.state.session.notice = { tone: 'bad', text: `${error.message} The filters were not applied.`, form };
        ctx.query = {};
        page = await build(ctx);
        if (typeof page === 'string') throw error;
        ctx.status = 422;
      }
      return typeof page === 'string' ? seeOther(ctx, page) : this.show(ctx, page);
    });
  }

  /**
   * Adds a download, whose body `send` sets. If its filters are refused, the browser goes to `page`, which explains
   * why.
   */
  download(path: string, send: (ctx: ConsoleContext) => Promise<void>, page?: string): void {
    this.table.add('GET', path, this.permission, (ctx) =>
      send(ctx).catch((error: unknown) => {
        if (!page || !isBadInput(error)) throw error;
        seeOther(ctx, `${page}?${ctx.querystring}`);
      }),
    );
  }

  /** Adds a form's handler. It always ends in a redirect, so that reloading the page repeats nothing. */
  action(path: string, run: Run): void {
    this.table.add('POST', path, this.permission, async (ctx) => this.submit(ctx, await formOf(ctx), run));
  }

  /** As `action`, for a form with a file. `file` is the path of a copy that lasts until `run` ends. */
  upload(path: string, run: (submission: Submission, file: string | undefined) => Promise<Done>): void {
    this.table.add('POST', path, this.permission, (ctx) =>
      withUpload(ctx, (form, file) => this.submit(ctx, form, (submission) => run(submission, file), file)).catch(
        async (error: unknown) => {
          if (!(error instanceof Problem)) throw error;
          await this.tell(ctx, { tone: 'bad', text: error.message });
          seeOther(ctx, referringPath(ctx) ?? ctx.path);
          // Discard the rest of the upload. A browser does not read the response until it has finished sending.
          ctx.req.resume();
        },
      ),
    );
  }

  auditExport(ctx: ConsoleContext, summary: string): Promise<void> {
    return audit(this.gateway, { actor: ctx.state.session.operator.name, action: 'exported', summary });
  }

  private tell(ctx: ConsoleContext, notice: Notice): Promise<void> {
    return touchSession(this.gateway.database, this.gateway.clock(), ctx.state.session, notice);
  }

  private async submit(ctx: ConsoleContext, form: Values, run: Run, file?: string): Promise<void> {
    const { session } = ctx.state;
    checkCsrfToken(ctx, session, form.csrf);
    const sent = { path: ctx.path, form, file };
    const { goTo, needsNotice } = await once(this.gateway.database, session, sent, () => this.carryOut(ctx, form, run));
    if (needsNotice)
      await this.tell(ctx, { tone: 'good', text: 'You had sent that form already. It was carried out once.' });
    seeOther(ctx, goTo);
  }

  private async carryOut(ctx: ConsoleContext, form: Values, run: Run): Promise<Ended> {
    const { session } = ctx.state;
    const { csrf: _csrf, after_form: _after, back, one_time_code: code, ...values } = form;
    const approves = (...proposers: (string | null)[]) =>
      checkApproval(this.gateway, { session, proposers, permission: this.permission, code });
    try {
      const done = await run({ params: ctx.params, values, by: session.operator.name, approves });
      const { text, tone = 'good', goTo = localPath(back) }: Outcome = typeof done === 'string' ? { text: done } : done;
      await this.tell(ctx, { tone, text });
      return { goTo, hasWorked: true };
    } catch (error) {
      if (!(error instanceof Problem || error instanceof StatementError)) throw error;
      const kept = error instanceof Overtaken ? undefined : { action: ctx.path, values };
      await this.tell(ctx, { tone: 'bad', text: error.message, form: kept });
      return { goTo: localPath(back), hasWorked: false };
    }
  }

  private async show(ctx: ConsoleContext, page: VNode): Promise<void> {
    const { database, clock } = this.gateway;
    const { session } = ctx.state;
    // An automatic refresh does not keep the session alive, since nobody may be at the screen.
    if (!ctx.get('x-live-refresh')) await touchSession(database, clock(), session);
    const visit = {
      ...session,
      url: ctx.url,
      now: clock(),
      waiting: await countWaiting(database),
      isLive: isLive(this.gateway),
      allows: (method: string, url: string) => this.table.allows(session.operator.role, method, url),
    };
    sendPage(ctx, <VisitContext value={visit}>{page}</VisitContext>);
  }
}
