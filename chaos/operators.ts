/** Two operators, who use the console as a browser would: they load a page and send one of its forms. */
import { randomUUID } from 'node:crypto';
import type { Cluster } from './cluster.js';
import type { Random } from './random.js';

const PASSWORD = randomUUID();
const PATIENCE_MS = 10_000;

type Fields = Record<string, string>;
type Form = { action: string; hidden: Fields };

export type Ruling = { action: 'paid' | 'failed' | 'reversed' | 'release'; fields?: Fields };

export type FloatEntry = Record<'account' | 'kind' | 'amount' | 'currency' | 'reference', string>;

function formsIn(page: string): Form[] {
  return [...page.matchAll(/<form[^>]* action="([^"]+)"(.*?)<\/form>/gs)].map(([, action = '', inside = '']) => {
    const hidden = [...inside.matchAll(/type="hidden" name="(\w+)" value="([^"]*)"/g)];
    return { action, hidden: Object.fromEntries(hidden.map(([, name, value]) => [name, value])) };
  });
}

class Browser {
  private cookies = '';

  constructor(
    readonly name: string,
    private readonly url: string,
  ) {}

  async signIn(): Promise<void> {
    const { headers } = await this.visit('/sign-in', { name: this.name, password: PASSWORD });
    this.cookies = headers
      .getSetCookie()
      .map((cookie) => cookie.split(';')[0])
      .join('; ');
    if (!this.cookies) throw new Error(`${this.name} could not sign in`);
  }

  async formsAt(path: string): Promise<Form[]> {
    return formsIn((await this.visit(path)).page);
  }

  async send({ action, hidden }: Form, typed: Fields = {}): Promise<void> {
    await this.visit(action, { ...hidden, ...typed });
  }

  private async visit(path: string, fields?: Fields): Promise<{ headers: Headers; page: string }> {
    const response = await fetch(this.url + path, {
      ...(fields && { method: 'POST', body: new URLSearchParams(fields) }),
      headers: { cookie: this.cookies },
      redirect: 'manual',
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    return { headers: response.headers, page: await response.text() };
  }
}

const ending = (forms: Form[], end: string) => forms.find(({ action }) => action.endsWith(end));

const APPLIED = `select from decisions where transfer_id = $1 and action = $2 and state = 'applied'`;

const ENTRY = 'select id, state from float_entries where account_id = $1 and reference = $2';

export class Operators {
  private readonly browsers: Browser[];
  private signedIn: Promise<unknown> | undefined;

  constructor(private readonly cluster: Cluster) {
    this.browsers = ['amina', 'kofi'].map((name) => new Browser(name, cluster.adminBalancer.url));
  }

  /** Adds them and signs them in, once however many plays call it. */
  signIn(): Promise<unknown> {
    this.signedIn ??= Promise.all(
      this.browsers.map(async (browser) => {
        await this.cluster.command(['operators', 'add', browser.name, '--password-stdin'], PASSWORD);
        await browser.signIn();
      }),
    );
    return this.signedIn;
  }

  /** One try at a decision, taken up wherever a fault cut off the last one. Says whether it has been applied. */
  async tryToDecide(transferId: string, ruling: Ruling, random: Random): Promise<boolean> {
    const isApplied = async () => (await this.cluster.sql(APPLIED, [transferId, ruling.action])).length > 0;
    const attempt = async () => {
      if (await isApplied()) return true;
      const [proposer, approver] = random.shuffle(this.browsers);
      if (proposer && approver) await this.proposeAndApprove(transferId, ruling, proposer, approver);
      return isApplied();
    };
    return attempt().catch(() => false);
  }

  /** One try at recording an entry on the Float page. Each form is sent twice at once. Says whether it is recorded. */
  async tryToRecord(entry: FloatEntry): Promise<boolean> {
    const [proposer, approver] = this.browsers;
    const stored = async () =>
      (await this.cluster.sql<{ id: string; state: string }>(ENTRY, [entry.account, entry.reference]))[0];
    const sendTwice = async (browser: Browser | undefined, action: string, fields?: Fields) => {
      const form = browser && ending(await browser.formsAt('/float'), action);
      if (form) await Promise.all([browser.send(form, fields), browser.send(form, fields)]);
    };
    const attempt = async () => {
      await sendTwice(proposer, '/float/entries', entry);
      await sendTwice(approver, `/float/entries/${(await stored())?.id}/approve`);
      return (await stored())?.state === 'recorded';
    };
    return attempt().catch(() => false);
  }

  private async proposeAndApprove(id: string, { action, fields }: Ruling, proposer: Browser, approver: Browser) {
    const proposal = ending(await proposer.formsAt(`/transfers/${id}`), `/propose/${action}`);
    if (proposal) {
      await proposer.send(proposal, { ...fields, reason: "Checked in the provider's dashboard." });
    }
    const forms = await approver.formsAt(`/transfers/${id}`);
    const [approval, rejection] = [ending(forms, '/approve'), ending(forms, '/reject')];
    // A double click, which may reach two instances.
    if (approval) await Promise.all([approver.send(approval), approver.send(approval)]);
    // The transfer has changed since the proposal, or it is this operator's own, left by an earlier try.
    else if (rejection) await approver.send(rejection);
  }
}
