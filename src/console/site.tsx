/** How a page or a form joins the console: behind sign-in, inside the layout, and with its errors explained. */
import { Router, type RouterContext } from '@koa/router';
import type { Context } from 'koa';
import type { VNode } from 'preact';
import { renderToString } from 'preact-render-to-string';
import { Overtaken } from '../cases/decisions.js';
import { Problem } from '../domain/problem.js';
import type { Gateway } from '../runtime/gateway.js';
import { StatementError } from '../statements/errors.js';
import { checkApproval } from './approval.js';
import { countWaiting } from './figures/waiting.js';
import { formOf, type Values, withUpload } from './forms.js';
import { type ConsoleState, checkCsrfToken, localPath, requirePermission, requireSession } from './guard.js';
import { VisitContext } from './parts/visit.js';
import type { Playground } from './playground.js';
import { may, type Permission, type Role } from './roles.js';
import { isLive, type Notice, touchSession } from './sessions.js';

export type ConsoleContext = RouterContext<ConsoleState>;

export type Submission = {
  params: Record<string, string | undefined>;
  values: Values;
  by: string;
  /**
   * Call this before applying an approval that was sent with `ApprovalForm`. It throws unless the sender is another
   * person than the proposer, and has given a fresh code. Pass null where an app or a command proposed it.
   */
  approves: (proposedBy: string | null) => Promise<void>;
};

/** What to tell the operator, on the page that the form came from unless `goTo` names another. */
export type Done = string | { text: string; goTo: string };

export function sendPage(ctx: Context, page: VNode): void {
  ctx.type = 'html';
  ctx.body = `<!doctype html>${renderToString(page)}`;
}

export function seeOther(ctx: Context, path: string): void {
  ctx.status = 303;
  ctx.redirect(path);
}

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

  /** So that pages offer only the links and forms that will work. */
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
    readonly playground: Playground | undefined,
    private readonly permission: Permission = 'decide',
    private readonly table = new RouteTable(gateway),
  ) {}

  needing(permission: Permission): Site {
    return new Site(this.gateway, this.playground, permission, this.table);
  }

  routes() {
    return this.table.router.routes();
  }

  /** `build` may give a path to go to instead. */
  page(path: string, build: (ctx: ConsoleContext) => VNode | string | Promise<VNode | string>): void {
    this.table.add('GET', path, this.permission, async (ctx) => {
      const page = await build(ctx);
      return typeof page === 'string' ? seeOther(ctx, page) : this.show(ctx, page);
    });
  }

  /** A file, which `send` sets as the body. */
  download(path: string, send: (ctx: ConsoleContext) => Promise<void>): void {
    this.table.add('GET', path, this.permission, send);
  }

  /** A form. It ends in a redirect, so that reloading the page repeats nothing. */
  action(path: string, run: (submission: Submission) => Promise<Done>): void {
    this.table.add('POST', path, this.permission, async (ctx) => this.submit(ctx, await formOf(ctx), run));
  }

  /** As `action`, for a form with a file. `file` is the path of a copy that lasts until `run` ends. */
  upload(path: string, run: (submission: Submission, file: string | undefined) => Promise<Done>): void {
    this.table.add('POST', path, this.permission, (ctx) =>
      withUpload(ctx, (form, file) => this.submit(ctx, form, (submission) => run(submission, file))),
    );
  }

  private async submit(
    ctx: ConsoleContext,
    form: Values,
    run: (submission: Submission) => Promise<Done>,
  ): Promise<void> {
    const { session } = ctx.state;
    const { csrf, back, one_time_code: code, ...values } = form;
    checkCsrfToken(ctx, session, csrf);
    const approves = (proposedBy: string | null) =>
      checkApproval(this.gateway, { session, proposedBy, permission: this.permission, code });
    let notice: Notice;
    let goTo = localPath(back);
    try {
      const done = await run({ params: ctx.params, values, by: session.operator.name, approves });
      notice = { tone: 'good', text: typeof done === 'string' ? done : done.text };
      if (typeof done !== 'string') goTo = done.goTo;
    } catch (error) {
      if (!(error instanceof Problem || error instanceof StatementError)) throw error;
      notice = { tone: 'bad', text: error.message };
      if (!(error instanceof Overtaken)) notice.form = { action: ctx.path, values };
    }
    await touchSession(this.gateway.database, this.gateway.clock(), session, notice);
    seeOther(ctx, goTo);
  }

  private async show(ctx: ConsoleContext, page: VNode): Promise<void> {
    const { database, clock } = this.gateway;
    const { session } = ctx.state;
    // A page that refreshes itself is no sign that anyone is there.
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
