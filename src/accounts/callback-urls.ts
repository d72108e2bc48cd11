import { createHmac } from 'node:crypto';
import { sameSecret } from '../adapter/signatures.js';
import type { AttemptAddress } from '../domain/news/report.js';

/** `askedAt` is the time of the query that the URL was made for, if any. Stored callbacks have it under this name. */
export type OwnUrl = AttemptAddress & { askedAt?: number | undefined };

const hex = (value: number, digits: number) => value.toString(16).padStart(digits, '0');
const mac = (secret: string, subject: string, digits: number) =>
  createHmac('sha256', secret).update(subject).digest('hex').slice(0, digits);

const ATTEMPT_TOKEN = /^(([0-9a-f]{24})([0-9a-f]{2})([0-9a-f]{11}))([0-9a-f]{32})$/;

/**
 * Unguessable callback URLs. They are signed, not stored, so a forged one is turned away without the database.
 * Lower-case hex cannot spell any of the words that a provider refuses in a URL.
 */
export class CallbackUrls {
  /** The first secret makes URLs, and all are accepted. */
  constructor(
    readonly publicUrl: string,
    private readonly secrets: string[],
  ) {}

  signed(account: string): string {
    return `${this.publicUrl}/callbacks/${account}`;
  }

  forAccount(account: string): string {
    return `${this.publicUrl}/cb/${mac(this.secrets[0] ?? '', `account ${account}`, 40)}`;
  }

  /** Every token that names the account. */
  accountTokens(account: string): string[] {
    return this.secrets.map((secret) => mac(secret, `account ${account}`, 40));
  }

  forAttempt({ transferId, attempt, askedAt = 0 }: OwnUrl): string {
    const subject = `${transferId.slice('tr_'.length)}${hex(attempt, 2)}${hex(askedAt, 11)}`;
    return `${this.publicUrl}/cb/${subject}${mac(this.secrets[0] ?? '', subject, 32)}`;
  }

  attemptNamedBy(token: string): OwnUrl | undefined {
    const [, subject, transfer, attempt = '', askedAt = '', offered] = ATTEMPT_TOKEN.exec(token) ?? [];
    if (!subject || !this.secrets.some((secret) => sameSecret(offered, mac(secret, subject, 32)))) return undefined;
    const asked = Number.parseInt(askedAt, 16);
    return { transferId: `tr_${transfer}`, attempt: Number.parseInt(attempt, 16), askedAt: asked || undefined };
  }
}
