import { randomUUID } from 'node:crypto';
import { afterEach, expect } from '@jest/globals';
import { answer } from '../../src/simulator/wire.js';
import { Player } from '../conformance/player.js';
import { keepTestsApart } from '../support/independent-tests.js';
import { useRig } from '../support/rig.js';

/** A player whose simulator can also be told to give an answer that its own protocol never would. */
class WalletPlayer extends Player {
  flow(name) {
    return this.sim.protocol.flows.find((flow) => flow.name === name);
  }

  /** Answers requests whose method and path match, without acting on them. Returns the requests that it caught. */
  answerWith(route, status, body) {
    const caught = [];
    this.sim.protocol.standIn = (ctx) => {
      if (!route.test(`${ctx.method} ${ctx.path}`)) return false;
      caught.push(ctx.path);
      answer(ctx, status, body);
      return true;
    };
    return caught;
  }

  answerAsUsual() {
    this.sim.protocol.standIn = undefined;
  }

  sent(route) {
    return this.sim.requests.filter(({ method, url }) => route.test(`${method} ${url}`));
  }

  lastBody(route) {
    return JSON.parse(this.sent(route).at(-1).body);
  }

  /** The gateway refuses the request with this explanation, and the provider never hears of it. */
  async expectUnfit(flow, fields, explanation) {
    const before = this.sim.payments.length;
    const request = { ...flow.request, provider: this.account, reference: randomUUID(), ...fields };
    const { status, body } = await this.rig.post('/v1/transfers', request);
    expect([status, body.detail]).toEqual([422, expect.stringMatching(explanation)]);
    expect(this.sim.payments).toHaveLength(before);
  }

  async expectFailed(transfer, failure, status = 'failed') {
    await this.rig.until(transfer.id, { status, failure });
    expect(await this.rig.story(transfer.id)).toEqual([status]);
    expect(this.movedFor(transfer)).toBe(0n);
  }

  async expectStillOpen(transfer) {
    await this.rig.queried(transfer.id, 2);
    expect(await this.rig.transfer(transfer.id)).toMatchObject({ status: 'pending', failure: null });
    expect(await this.rig.story(transfer.id)).toEqual([]);
  }
}

function withStandIn(protocol) {
  const wrapped = {
    ...protocol,
    serve(router, world) {
      router.use((ctx, next) => wrapped.standIn?.(ctx) || next());
      protocol.serve(router, world);
    },
  };
  return wrapped;
}

/** A rig with a player for each account, by id. `accounts` maps an id to `{ protocol, ...the account's file }`. */
export function usePlayers(adapter, accounts, options = {}) {
  const files = Object.entries(accounts).map(([id, account]) => [
    id,
    { ...account, adapter, protocol: withStandIn(account.protocol) },
  ]);
  const rig = useRig({ accounts: Object.fromEntries(files), ...options });
  const players = Object.keys(accounts).map((id) => new WalletPlayer(rig, id));
  keepTestsApart(rig);
  afterEach(() => players.forEach((player) => player.answerAsUsual()));
  return { rig, ...Object.fromEntries(players.map((player) => [player.account, player])) };
}
