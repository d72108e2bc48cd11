/** Fits a simulator to one of the user's own accounts, for `momogate sandbox --config`. */
import type { Protocol, Simulation } from '../src/simulator/index.js';
import { mtnMomoProtocol } from './mtn-momo/simulator.js';
import { simulators } from './simulators.js';

type Settings = Record<string, unknown>;

type Fit = {
  /** Settings that stay as the user wrote them, because they say what the account can carry and are not credentials. */
  keep?: string[];
  /** Credentials that turn an operation on. The simulated account gets one only if the user has one of those listed. */
  onlyWith?: Record<string, string[]>;
  /** Undefined for a market that the simulator does not play. */
  protocol?: (own: Settings, usual: Protocol) => Protocol | undefined;
};

const code = (value: unknown, fallback: string) => (typeof value === 'string' ? value.trim().toUpperCase() : fallback);

const onlyInXof: Fit['protocol'] = ({ currency }, usual) => (code(currency, 'XOF') === 'XOF' ? usual : undefined);

const FITS: Record<string, Fit> = {
  mpesa: {
    keep: ['pays_merchants'],
    onlyWith: { initiator_name: ['initiator_name'], security_credential: ['initiator_name'] },
  },
  'mtn-momo': {
    keep: ['target_environment', 'currency', 'callbacks'],
    onlyWith: { collection: ['collection'], disbursement: ['disbursement'], remittance: ['remittance'] },
    protocol: ({ target_environment, currency }) =>
      mtnMomoProtocol({ targetEnvironment: String(target_environment).trim(), currency: code(currency, '') }),
  },
  'airtel-money': {
    keep: ['country', 'currency'],
    onlyWith: { pin: ['pin', 'encrypted_pin'] },
    protocol: ({ country, currency }, usual) =>
      country === 'UG' && code(currency, 'UGX') === 'UGX' ? usual : undefined,
  },
  'orange-webpay': {
    keep: ['country', 'currency', 'merchant_name', 'language'],
    protocol: onlyInXof,
  },
  wave: {
    keep: ['country', 'currency', 'list_transactions'],
    protocol: onlyInXof,
  },
  pawapay: { keep: ['remittances'] },
  paystack: { keep: ['banks'] },
  flutterwave: { keep: ['banks'] },
  'checkout-com': { keep: ['account_funding'] },
};

/** Undefined for an adapter that has no simulator. */
export function simulationOf(adapter: string, own: Settings): Simulation | undefined {
  if (!Object.hasOwn(simulators, adapter)) return undefined;
  const usual = (simulators[adapter] as () => Protocol)();
  const { keep = [], onlyWith = {}, protocol = () => usual } = FITS[adapter] ?? {};
  const isTurnedOn = ([name]: [string, unknown]) => onlyWith[name]?.some((one) => own[one] !== undefined) ?? true;
  const settings = Object.fromEntries([
    ...Object.entries(usual.settings).filter(isTurnedOn),
    ...keep.map((name) => [name, own[name]]),
  ]);
  return { settings, protocol: protocol(own, usual) };
}
