import { constants, publicEncrypt } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { setting } from '../../src/adapter/index.js';

const digits = (description: string) => z.string().trim().regex(/^\d+$/, 'Use digits only').describe(description);

const written = z.strictObject({
  consumer_key: setting("The Daraja app's consumer key."),
  consumer_secret: setting("The Daraja app's consumer secret."),
  shortcode: digits('The pay bill number. For a till, the store or head office number.'),
  passkey: setting("The short code's M-Pesa Express (STK push) passkey."),
  till: digits('The till number, if customers pay a till.').optional(),
  initiator_name: setting('The API operator. Payouts, refunds, balances and C2B need it.').optional(),
  security_credential: setting("The initiator's password, already encrypted.").optional(),
  initiator_password: setting("The initiator's password, to be encrypted with certificate_file.").optional(),
  certificate_file: setting("Safaricom's certificate for this mode, in PEM form.").optional(),
  payout_shortcode: digits('The short code that payouts leave from, if it is not shortcode.').optional(),
  payout_command: z
    .enum(['BusinessPayment', 'SalaryPayment', 'PromotionPayment'])
    .default('BusinessPayment')
    .describe('The kind of B2C payment.'),
  pays_merchants: z
    .boolean()
    .default(false)
    .describe('Turns on payouts to pay bills and tills, once the app and the initiator have the B2B products.'),
  unanswered_validation: z
    .enum(['Completed', 'Cancelled'])
    .default('Completed')
    .describe('What becomes of a C2B payment when the gateway does not answer its validation.'),
  pull_number: digits("The short code's nominated phone number. Setting it turns the Pull API on.").optional(),
});

/** Checks that the initiator has exactly one credential, and encrypts a password into `security_credential`. */
function withCredential(values: z.output<typeof written>, context: z.RefinementCtx): z.output<typeof written> {
  const { initiator_name, security_credential, initiator_password, certificate_file } = values;
  const refuse = (name: keyof typeof values, message: string) => {
    context.addIssue({ code: 'custom', path: [name], message });
    return z.NEVER;
  };
  if (!initiator_name) {
    const orphaned = security_credential ?? initiator_password ?? certificate_file;
    return orphaned ? refuse('initiator_name', 'Name the initiator that the credential belongs to') : values;
  }
  if (security_credential) {
    return initiator_password ? refuse('initiator_password', 'Give this or security_credential, not both') : values;
  }
  if (!initiator_password) {
    return refuse('security_credential', 'The initiator needs this, or initiator_password with certificate_file');
  }
  if (!certificate_file) return refuse('certificate_file', "initiator_password needs Safaricom's certificate");
  try {
    const key = { key: readFileSync(certificate_file), padding: constants.RSA_PKCS1_PADDING };
    return { ...values, security_credential: publicEncrypt(key, Buffer.from(initiator_password)).toString('base64') };
  } catch (error) {
    return refuse('certificate_file', `Name a readable RSA certificate in PEM form (${String(error)})`);
  }
}

export const settings = written.transform(withCredential);
export type Settings = z.output<typeof settings>;

/** A pay bill that also pays out does both through its Utility account, so it has one balance. */
export function walletOf(settings: Settings, wallet: 'collection' | 'payout'): string | undefined {
  const { shortcode, till, payout_shortcode = shortcode } = settings;
  return till || payout_shortcode !== shortcode ? wallet : undefined;
}

/** B2B payments leave from the Working account. */
export const WORKING_WALLET = 'working';

export function walletNames(settings: Settings): string[] {
  const names = (['payout', 'collection'] as const).flatMap((name) => walletOf(settings, name) ?? []);
  if (!settings.pays_merchants) return names;
  // The empty name stands for the account's single wallet, where it has no others.
  return [...(names.length > 0 ? names : ['']), WORKING_WALLET];
}
