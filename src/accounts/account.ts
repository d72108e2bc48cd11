import type { Provider } from '../adapter/contract.js';
import type { Meaning } from '../config/codes.js';
import type { AccountConfig } from '../config/load.js';
import { isStorable } from '../db/database.js';
import type { AccountFacts } from '../domain/news/report.js';
import type { Observation, Ref } from '../domain/observation.js';
import type { CallbackUrls } from './callback-urls.js';
import { type Plumbing, ProviderCall } from './provider-call.js';
import { HIDDEN, Redactor, secretsIn } from './redactor.js';

const LONGEST_ID = 255;

/** Whether an id from a provider can be stored in an index. */
const usable = (id: string | undefined): boolean => id !== undefined && id.length <= LONGEST_ID && isStorable(id);
const usableRefs = (refs: Ref[]) => refs.filter(({ value }) => usable(value)).slice(0, 20);

/** One account at a provider: its adapter, opened with its settings. */
export class Account {
  readonly id: string;
  /** For what the provider can do, and for reading callbacks. */
  readonly provider: Provider;
  readonly facts: AccountFacts;
  readonly secrets: string[];
  readonly redactor: Redactor;
  readonly callbackUrl: string;

  constructor(
    readonly config: AccountConfig,
    urls: CallbackUrls,
    private readonly plumbing: Plumbing,
    private readonly timeoutMs: number,
  ) {
    this.id = config.id;
    const call = new ProviderCall(
      config,
      plumbing,
      () => this.redactor,
      () => plumbing.clock() + timeoutMs,
      false,
    );
    const open = (url: string) => config.adapter.open(config.settings, call.kit(url));
    this.callbackUrl = open('').callbacks === 'signed' ? urls.signed(config.id) : urls.forAccount(config.id);
    this.provider = open(this.callbackUrl);
    this.facts = { id: config.id, mode: config.mode, watch: this.provider.operations as AccountFacts['watch'] };
    this.secrets = this.provider.secrets ?? secretsIn(config.rawSettings);
    this.redactor = new Redactor(this.secrets, this.provider.redact);
  }

  get country(): string | undefined {
    return this.config.country ?? this.provider.country;
  }

  /** The provider for one step or query, all of whose requests end by the deadline. */
  open(deadline = this.plumbing.clock() + this.timeoutMs): { provider: Provider; call: ProviderCall } {
    const call = new ProviderCall(
      this.config,
      this.plumbing,
      () => this.redactor,
      () => deadline,
      true,
    );
    return { provider: this.config.adapter.open(this.config.settings, call.kit(this.callbackUrl)), call };
  }

  /** What the account's file says that an unlisted code means. */
  meaningOf(code: string): Meaning | undefined {
    return Object.hasOwn(this.config.codes, code) ? this.config.codes[code] : undefined;
  }

  /** What went wrong in a call, fit to be stored or logged. */
  explain(error: unknown): string {
    return this.redactor.text(error instanceof Error ? error.message : String(error)).slice(0, 300);
  }

  /** Takes secrets out of the provider's words, and leaves out ids that cannot be stored. */
  clean(observations: Observation[]): Observation[] {
    return observations.map((observation) => {
      const clean = { ...observation, about: usableRefs(observation.about) };
      if (clean.aliases) clean.aliases = usableRefs(clean.aliases);
      if (clean.parent) clean.parent = usableRefs(clean.parent);
      if (!usable(clean.providerReference)) clean.providerReference = undefined;
      if (clean.providerStatus) clean.providerStatus = this.redactor.text(clean.providerStatus);
      // These are redacted in a stored callback. When it is read again, the placeholder must not pass for another
      // payee.
      if (clean.payee?.includes(HIDDEN)) clean.payee = undefined;
      if (clean.kind === 'succeeded' && clean.paidTo?.includes(HIDDEN)) clean.paidTo = undefined;
      if (clean.kind === 'incoming') clean.mayBe = usableRefs(clean.mayBe);
      if (clean.kind === 'needs_person') clean.reason = this.redactor.text(clean.reason);
      if (clean.kind === 'succeeded' && !usable(clean.receipt)) clean.receipt = undefined;
      if (clean.kind === 'pending' && clean.lastDecline) clean.lastDecline = this.cleanFailure(clean.lastDecline);
      if ('failure' in clean) clean.failure = this.cleanFailure(clean.failure);
      const id = 'id' in clean ? clean.id : clean.kind === 'incoming' ? clean.receipt : '';
      return usable(id) ? clean : { kind: 'ask', about: clean.about };
    });
  }

  cleanFailure<Failure extends { message: string; providerCode: string | null }>(failure: Failure): Failure {
    const providerCode = failure.providerCode && this.redactor.text(failure.providerCode);
    return { ...failure, message: this.redactor.text(failure.message), providerCode };
  }
}
