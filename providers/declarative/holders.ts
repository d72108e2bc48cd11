/** The call that asks who holds a wallet or a bank account. */
import { noVerdict, type Recipient, type Unfit } from '../../src/adapter/index.js';
import { type Call, compileCall, isReadableAnswer } from './calls.js';
import { type Condition, compileCondition } from './conditions.js';
import type { Place } from './mistakes.js';
import type { Reach } from './reach.js';
import type { Shared } from './requests.js';
import type { HolderSpec } from './schema.js';
import { compileSelector, type Selector } from './selectors.js';
import { PAYEE_SCOPE, type Payee, payeeVariables, replyMessage, replyScope, type Session } from './variables.js';

export class Holder {
  private readonly call: Call;
  private readonly name: Selector;
  private readonly notFound: Condition | undefined;

  constructor(
    spec: HolderSpec,
    place: Place,
    private readonly reach: Reach,
    shared: Shared,
  ) {
    const scope = replyScope(shared.declared);
    this.call = compileCall(spec, place, PAYEE_SCOPE, shared);
    this.name = compileSelector(spec.read.name, place.at('read', 'name'), { scope });
    this.notFound = compileCondition(spec.not_found, place.at('not_found'), scope);
  }

  /**
   * Only a `not_found` reply means that there is no such holder. Any other reply without a name throws, so that the
   * payout waits instead of failing.
   */
  async find(session: Session, payee: Payee): Promise<Recipient | Unfit> {
    const unfit = this.reach.unfitNetwork(payee, this.call.uses);
    if (unfit) return unfit;
    const reply = await this.call.send(session, payeeVariables(payee, this.reach.codesOf(payee)), { readOnly: true });
    const message = replyMessage(reply, session);
    if (isReadableAnswer(reply) && this.notFound?.holds(message)) return { active: false, name: null };
    if (!this.call.accepts(reply, session)) throw noVerdict(reply);
    const name = this.name.find(message, message.body).value;
    if (!name) throw new Error(`The provider's reply has nothing at ${this.name.written}`);
    return { active: true, name };
  }
}
