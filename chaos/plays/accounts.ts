/** The accounts and flows from which plays are built. */
import { simulators } from '../../providers/simulators.js';
import type { Operation, Provider } from '../../src/adapter/contract.js';
import { standInFor } from '../../src/sandbox/stand-in.js';
import type { Exchange, Flow } from '../../src/simulator/index.js';
import type { Account } from './play.js';

export function coded(adapter: string, terms: Partial<Account> = {}): Account {
  const protocol = simulators[adapter]?.();
  if (!protocol) throw new Error(`${adapter} has no simulator`);
  return { adapter, protocol, ...terms };
}

/** A provider that the gateway knows only from a YAML definition: the sandbox's made-up one. */
export function inYaml(country: string, currencies: string[], terms: Partial<Account> = {}): Account {
  const byPhone = { needs: ['phone'], currencies } as Operation;
  const operations = { collection: byPhone, payout: byPhone, refund: { currencies } as Operation };
  const protocol = standInFor({ country, operations } as Provider);
  for (const { request, can } of protocol.flows) {
    if (request.type === 'collection') can?.push('refund', 'partial_refund');
  }
  return { adapter: 'declarative', protocol, ...terms };
}

export function flowOf({ adapter, protocol }: Account, type: Flow['request']['type']): Flow {
  const flow = protocol.flows.find(({ request }) => request.type === type);
  if (!flow) throw new Error(`${adapter} has no ${type}`);
  return flow;
}

export const withRequest = (flow: Flow, fields: object): Flow => ({ ...flow, request: { ...flow.request, ...fields } });

export const digitsOf = ({ request }: Flow): string => String(request.phone).slice(1);

let phonesGiven = 0;

/** The flow for a number of its own, which no mask makes look like those just before it. */
export function withOwnPhone(flow: Flow): Flow {
  return withRequest(flow, { phone: `+${digitsOf(flow).slice(0, -4)}${1000 + (phonesGiven++ % 8000)}` });
}

export const namesPhoneOf = (ctx: Exchange, flow: Flow): boolean => ctx.state.raw.includes(digitsOf(flow));
