/** Reading what an operation declares. */
import { networkCode } from '../domain/networks.js';
import type { Field, Operation, Reach } from './contract.js';

export const takes = ({ needs = [], optional = [] }: Operation, field: Field): boolean =>
  needs.includes(field) || optional.includes(field);

/** The networks that it reaches in one country, under their codes. */
export const reachIn = ({ networks = [] }: Operation, country: string | undefined): Reach[] =>
  networks
    .filter((reach) => reach.country === undefined || reach.country === country)
    .map((reach) => ({ ...reach, network: networkCode(country, reach.network) }));
