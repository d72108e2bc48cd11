/** What M-Pesa takes in a request: its amounts, its network, and the shape of our keys. */

export const PUSH_LIMITS = { decimals: 0, min: '1', max: '250000' };
export const PAYOUT_LIMITS = { ...PUSH_LIMITS, min: '10' };
export const MERCHANT_LIMITS = { decimals: 0, min: '1' };
export const REACH = [{ network: 'mpesa', country: 'KE' }];

/** A key of upper-case letters and digits. `AccountReference` takes 12 of them, and `OriginatorConversationID` 19. */
export const keyOf = (seed: string, length: number): string =>
  BigInt(`0x${seed}`).toString(36).toUpperCase().padStart(length, '0').slice(-length);
