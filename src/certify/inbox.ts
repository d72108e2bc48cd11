import type { Account } from '../accounts/account.js';
import type { OwnUrl } from '../accounts/callback-urls.js';
import type { Attempt, Proof, RawCall, Reading } from '../adapter/contract.js';
import type { Money } from '../domain/money.js';
import type { Observation, OperationName, Ref } from '../domain/observation.js';
import type { Setup } from '../runtime/setup.js';

/**
 * `unchecked` means that the signature was not stored, so it cannot be verified. `wrong_source` means that the callback
 * came from outside `allowed_sources`.
 */
export type Judgement = Proof | 'unchecked' | 'wrong_source';

export const isTurnedAway = (proof: Judgement): boolean => ['forged', 'mistimed', 'wrong_source'].includes(proof);

export type Arrival = {
  call: RawCall;
  own: OwnUrl | undefined;
  judge(call: RawCall): Promise<Judgement>;
  discard?(): Promise<unknown>;
};

/** `observations` is undefined where the call cannot be read. */
export type Delivery = { call: RawCall; proof: Judgement; observations: Observation[] | undefined };

/** A trial payment, as the inbox sees it. */
export type Addressee = {
  id: string;
  operation: OperationName;
  attempt(): Attempt;
  isAbout(observation: Observation): boolean;
  deliver(delivery: Delivery): void;
};

const MOST_KEPT = 500;

export const overlap = (some: Ref[], others: Ref[]): boolean =>
  some.some((one) => others.some(({ kind, value }) => one.kind === kind && one.value === value));

const namesIn = (observation: Observation): Ref[] => [
  ...observation.about,
  ...(observation.parent ?? []),
  ...(observation.kind === 'incoming' ? observation.mayBe : []),
];

/** Gives each callback to the trial payment that it is about, and leaves all others alone. */
export class Inbox {
  account!: Account;
  setup!: Setup;
  readonly addressees: Addressee[] = [];
  /** The latest balances that arrived by callback. */
  balances: Money[] | undefined;
  fetch: () => Promise<Arrival[]> = async () => [];
  /**
   * Callbacks that matched no trial. They are tried again, because one can arrive before the reply that gives its id.
   */
  private unclaimed: Arrival[] = [];

  open(account: Account, setup: Setup): void {
    this.account = account;
    this.setup = setup;
  }

  /** Fetches the callbacks that a running gateway has stored, and delivers each one that now matches a trial. */
  async sort(): Promise<void> {
    const fetched = await this.fetch();
    for (const arrival of [...this.unclaimed.splice(0), ...fetched]) await this.take(arrival);
  }

  /** Delivers the callback if it belongs to this run, and returns whether it does. */
  async take(arrival: Arrival): Promise<boolean> {
    const owner = this.addressees.find(({ id }) => id === arrival.own?.transferId);
    if (arrival.own && !owner) return false;
    const answers = arrival.own?.askedAt ? 'query' : 'step';
    const call: RawCall = {
      ...arrival.call,
      own: owner && { attempt: owner.attempt(), operation: owner.operation, answers },
    };
    const reading = this.read(call);
    const observations = reading && this.account.clean(reading.observations);
    const ours = this.addressees.flatMap((addressee) => addressee.attempt().refs);
    const isOurs = !!observations?.length && observations.every((each) => overlap(namesIn(each), ours));
    if (!owner && !isOurs && !reading?.balances) {
      this.unclaimed = [...this.unclaimed.slice(-MOST_KEPT), arrival];
      return false;
    }
    const proof = await arrival.judge(call).catch(() => 'unchecked' as const);
    if (reading?.balances && !isTurnedAway(proof)) this.balances = reading.balances;
    owner?.deliver({ call, proof, observations });
    for (const addressee of owner ? [] : this.addressees) {
      const theirs = observations?.filter((each) => addressee.isAbout(each));
      if (theirs?.length) addressee.deliver({ call, proof, observations: theirs });
    }
    await arrival.discard?.();
    return true;
  }

  private read(call: RawCall): Reading | undefined {
    try {
      return this.account.provider.read(call);
    } catch {
      return undefined;
    }
  }
}
