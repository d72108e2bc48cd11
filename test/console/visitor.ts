import { randomUUID, scryptSync } from 'node:crypto';
import { beforeAll, expect } from '@jest/globals';
import { Player } from '../conformance/player.js';
import { useRig } from '../support/rig.js';
import { flowOf } from '../support/samples.js';

export const PASSWORD = 'a password for tests';

const ENTITIES = { amp: '&', lt: '<', gt: '>', quot: '"' };
const unescaped = (html) => html.replace(/&(amp|lt|gt|quot);/g, (_, name) => ENTITIES[name]);
const textOf = (html) =>
  unescaped(
    html
      .replace(/<[^>]*>/g, ' ')
      .replace(/\s+/g, ' ')
      .replace(/ ([.,:])/g, '$1'),
  );

/** The page's forms, each with the fields that a browser would send untouched. */
const formsIn = (html) =>
  [...html.matchAll(/<form[^>]* method="post" action="([^"]+)"[^>]*>(.*?)<\/form>/gs)].map(([, action, inside]) => ({
    action,
    fields: Object.fromEntries(
      [...inside.matchAll(/<input[^>]* name="(\w+)"[^>]* value="([^"]*)"/g)].map(([, name, value]) => [
        name,
        unescaped(value),
      ]),
    ),
  }));

/** Someone at the console, over plain HTTP. */
export class Visitor {
  cookie = '';

  constructor(
    readonly rig,
    readonly instance = 0,
  ) {}

  async request(path, { headers, ...options } = {}) {
    const url = this.rig.services[this.instance].adminUrl + path;
    const response = await fetch(url, { redirect: 'manual', ...options, headers: { cookie: this.cookie, ...headers } });
    const html = await response.text();
    const [, tone, notice] = /class="notice (good|bad)" role="\w+">(.*?)<\/p>/s.exec(html) ?? [];
    const { status } = response;
    const location = response.headers.get('location');
    return {
      status,
      headers: response.headers,
      location,
      html,
      text: textOf(html),
      forms: formsIn(html),
      tone,
      notice: notice && textOf(notice),
    };
  }

  post(path, fields, headers) {
    return this.request(path, { method: 'POST', body: new URLSearchParams(fields), headers });
  }

  async signIn(name, password = PASSWORD, headers = {}) {
    const response = await this.post('/sign-in', { name, password }, headers);
    this.cookie = response.headers.get('set-cookie')?.split(';')[0] ?? '';
    return response;
  }

  async open(path) {
    const page = await this.request(path);
    expect({ path, status: page.status }).toEqual({ path, status: 200 });
    return page;
  }

  /** The one form on the page whose action has `part` in it. */
  async form(path, part) {
    const forms = (await this.open(path)).forms.filter(({ action }) => action.includes(part));
    expect(forms).toHaveLength(1);
    return forms[0];
  }

  /** Resolves with the page that the form leads to. */
  async send({ action, fields }, typed = {}) {
    const { status, location } = await this.post(action, { ...fields, ...typed });
    expect(status).toBe(303);
    const page = await this.request(location);
    return page.location ? this.open(page.location) : page;
  }

  async submit(path, part, typed) {
    return this.send(await this.form(path, part), typed);
  }

  /** As `submit`, for a form that must be accepted. */
  async complete(path, part, typed) {
    const page = await this.submit(path, part, typed);
    expect({ tone: page.tone, notice: page.notice }).toMatchObject({ tone: 'good', notice: page.notice });
    return page;
  }
}

/** A hash states its own cost, so the gateway checks this one in no time. A real one takes a quarter of a second. */
function cheapHash() {
  const salt = randomUUID();
  return `scrypt$16$1$1$${salt}$${scryptSync(PASSWORD, salt, 32, { N: 16, r: 1, p: 1 }).toString('hex')}`;
}

/** An operator whose password is PASSWORD. A test of how passwords are stored calls `saveOperator` instead. */
export const addOperator = (rig, name, role = 'operator') =>
  rig.sql(
    `insert into operators (name, role, password_hash) values ($1, $2, $3)
     on conflict (name) do update set role = $2, password_hash = $3`,
    [name, role, cheapHash()],
  );

export async function signedIn(rig, name, role = 'operator', instance = 0) {
  await addOperator(rig, name, role);
  const visitor = new Visitor(rig, instance);
  expect((await visitor.signIn(name)).status).toBe(303);
  return visitor;
}

/** A rig with its console on, and `ama` and `kofi` signed in as operators: at different instances, if there are two. */
export function useConsole({ gateway, ...options }) {
  const rig = useRig({ ...options, gateway: { admin: { port: 0 }, ...gateway } });
  const players = {};
  const desk = {
    rig,
    playerAt: (account) => (players[account] ??= new Player(rig, account)),
    /** Starts a transfer of the account's first flow of this type. */
    begin(account, type, behaviour, fields) {
      const flow = flowOf(rig.sims[account], type);
      return desk.playerAt(account).begin(flow, behaviour, fields);
    },
    paymentsOf: (transfer) => desk.playerAt(transfer.provider).payments(transfer),
    audited: async (id) =>
      (await rig.sql('select actor, action from audit_log where transfer_id = $1 order by id', [id])).map(
        ({ actor, action }) => `${actor} ${action}`,
      ),
  };
  beforeAll(async () => {
    desk.ama = await signedIn(rig, 'ama');
    desk.kofi = await signedIn(rig, 'kofi', 'operator', rig.services.length - 1);
  });
  return desk;
}

export const pageOf = ({ id }) => `/transfers/${id}`;

/** Two gateway instances, except on the embedded database, which allows only one. */
export const INSTANCES = process.env.DATABASE_URL ? 2 : 1;
