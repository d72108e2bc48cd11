/** Who holds a simulated bank account. The end of its number decides, as it does for a scenario. */
export const USUAL_HOLDER = 'AMAKA OKAFOR';

const OTHERS: Record<string, string | undefined> = { '9920': 'TUNDE BELLO', '9921': undefined };

/** Undefined for an account that does not exist. */
export const holderOf = (account: string): string | undefined =>
  Object.hasOwn(OTHERS, account.slice(-4)) ? OTHERS[account.slice(-4)] : USUAL_HOLDER;
