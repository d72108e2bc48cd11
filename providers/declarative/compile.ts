/** A whole definition, checked and ready to run. */
import { noVerdict, type Provider, reportingUnlisted } from '../../src/adapter/index.js';
import { TRANSFER_TYPES } from '../../src/domain/observation.js';
import { Balance } from './balance.js';
import { Callbacks } from './callbacks.js';
import { type Call, compileAuth, compileCall } from './calls.js';
import { Holder } from './holders.js';
import { sweep } from './listing.js';
import type { Place } from './mistakes.js';
import { DefinedOperation } from './operation.js';
import type { Auth } from './requests.js';
import type { Definition } from './schema.js';
import type { Declared, Session } from './variables.js';

export class Compiled {
  readonly operations: DefinedOperation[];
  readonly callbacks: Callbacks;
  readonly balance: Balance | undefined;
  private readonly holders: Record<'wallet' | 'bank', Holder | undefined>;
  private readonly auth: Auth;
  private readonly check: Call | undefined;

  constructor(
    readonly definition: Definition,
    readonly declared: Declared,
    place: Place,
  ) {
    const basics = { declared, baseUrl: definition.base_url, tls: definition.tls };
    this.auth = compileAuth(definition.auth, place.at('auth'), basics);
    const shared = { ...basics, auth: this.auth };
    this.operations = TRANSFER_TYPES.flatMap((name) => {
      const spec = definition[name];
      return spec ? [new DefinedOperation(name, spec, place.at(name), definition, shared)] : [];
    });
    this.callbacks = new Callbacks(definition.callbacks, this.operations, place, declared);
    this.check = definition.check && compileCall(definition.check, place.at('check'), {}, shared);
    this.balance = definition.balance && new Balance(definition.balance, place.at('balance'), definition, shared);
    const payout = this.operations.find(({ name }) => name === 'payout');
    const holder = (key: 'wallet_holder' | 'bank_holder') =>
      payout?.spec[key] && new Holder(payout.spec[key], place.at('payout', key), payout.reach, shared);
    this.holders = { wallet: holder('wallet_holder'), bank: holder('bank_holder') };
    for (const [key, name] of Object.entries(definition.tls ?? {})) {
      if (!Object.hasOwn(declared, name))
        place.at('tls', key).report('Write the name of a setting here, and not its value.');
    }
    if (definition.refund && !definition.collection) place.report('A refund returns a collection. Add collection.');
    if (this.operations.length === 0) place.report('Add collection or payout.');
  }

  open(session: Session): Provider {
    const { definition, callbacks, balance } = this;
    const { wallet, bank } = this.holders;
    const listings = this.operations.flatMap(({ list }) => list ?? []);
    const secrets = Object.entries(session.values).filter(([name]) => this.declared[name]?.secret !== false);
    return {
      country: definition.country,
      redact: [...definition.redact, ...(callbacks.signature?.redact ?? [])],
      secrets: [
        ...secrets.flatMap(([, values]) => values),
        ...(callbacks.signature?.fixedProofs(session.values) ?? []),
      ],
      callbacks: callbacks.url,
      operations: reportingUnlisted(Object.fromEntries(this.operations.map((one) => [one.name, one.open(session)]))),
      verify: async (call) => (await callbacks.judge(call, session)).proof,
      read: (call) => callbacks.read(call, session),
      acknowledge: (call) => callbacks.acknowledge(call, session),
      balance: balance && (() => balance.read(session)),
      checkRecipient: wallet && ((payee) => wallet.find(session, payee)),
      checkBankAccount: bank && ((payee) => bank.find(session, payee)),
      sweep: listings.length > 0 ? (from, to, cursor) => sweep(listings, session, { from, to }, cursor) : undefined,
      checkCredentials: (this.check ?? balance ?? this.auth.token) && (() => this.checkCredentials(session)),
    };
  }

  private async checkCredentials(session: Session): Promise<void> {
    if (this.auth.token) await session.kit.cached(this.auth.token(session));
    if (!this.check) {
      await this.balance?.read(session);
      return;
    }
    const reply = await this.check.send(session, {}, { readOnly: true });
    if (!this.check.accepts(reply, session)) throw noVerdict(reply, 'message', 'error.description', 'error', 'detail');
  }
}
