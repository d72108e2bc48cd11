/** What a restore may cost. No rule about money is waived: a cancelled payout that goes out is a false failure. */
import type { Books, Dossier } from '../audit/dossiers.js';
import { isOpen } from '../audit/evidence.js';
import type { Rules } from '../audit/rules.js';
import type { Told } from '../client.js';
import type { Provider } from '../provider.js';

/** What happened between the backup and the loss of the database. */
export type LostTime = {
  restored: boolean;
  /** The labels of the callbacks that were first taken in it. */
  callbacks: Set<string>;
  /** Transfers of other plays that were waiting for a person, unsent. */
  unsentAtBackup: Set<string>;
  paid: Told[];
  cancelled: Told[];
};

export function takenCallbacks(providers: Map<string, Provider>): Set<string> {
  const labels = [...providers.values()].flatMap((provider) => {
    provider.tidy();
    return [...provider.posts].flatMap(([label, { genuine, forged }]) =>
      genuine.has(200) || forged.has(200) ? label : [],
    );
  });
  return new Set(labels);
}

const isOf = (play: string, dossier: Dossier | undefined, { dossiersOf }: Books): boolean =>
  dossier !== undefined && dossiersOf(play).includes(dossier);

export const restoreRules = (play: string, lost: LostTime): Rules => ({
  excuses: [
    {
      why: 'it waited for a person before the restore, and now counts as possibly sent',
      applies: ({ transfer, cases, payments }) =>
        lost.unsentAtBackup.has(transfer.id) && isOpen(transfer) && cases.length > 0 && payments.length === 0,
    },
  ],
  waivers: [
    {
      why: 'a callback was taken in the time that the restore lost',
      rules: ['acknowledged callback lost'],
      applies: ({ subject = '' }) => lost.callbacks.has(subject),
    },
    {
      why: 'an event of the lost time came again, with the same id, type and delta',
      rules: ['event reworded'],
      applies: (_, dossier, books) => isOf(play, dossier, books),
    },
    { why: 'the feed went back after the restore', rules: ['feed repeated an event'], applies: () => lost.restored },
  ],
  count: () => ({
    'payouts that were paid in the lost time': lost.paid,
    'payouts that were cancelled in the lost time': lost.cancelled,
  }),
});
