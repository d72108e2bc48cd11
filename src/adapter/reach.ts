/** Reading what an operation declares. */
import { networkCode } from '../domain/networks.js';
import type { Mode } from '../domain/observation.js';
import type { Adapter, Field, Operation, Provider, Reach } from './contract.js';

/** Opens an account only to read what it declares. Any call to its provider is refused. */
export function openOffline(adapter: Adapter, settings: unknown, mode: Mode, baseUrl: string): Provider {
  const refuse = () => Promise.reject(new Error('An account that is opened offline makes no calls'));
  return adapter.open(settings, {
    mode,
    baseUrl,
    callbackUrl: '',
    http: refuse,
    cached: refuse,
    now: () => new Date(),
  });
}

export const takes = ({ needs = [], optional = [] }: Operation, field: Field): boolean =>
  needs.includes(field) || optional.includes(field);

/** The networks that it reaches in one country, under their codes. */
export const reachIn = ({ networks = [] }: Operation, country: string | undefined): Reach[] =>
  networks
    .filter((reach) => reach.country === undefined || reach.country === country)
    .map((reach) => ({ ...reach, network: networkCode(country, reach.network) }));
