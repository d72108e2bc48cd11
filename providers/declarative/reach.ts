/** The countries, networks and banks that an operation reaches, and the request fields that it needs. */
import {
  lookUp,
  NETWORKS,
  networkCode,
  type Operation,
  type Party,
  type TransferRequest,
  type Unfit,
} from '../../src/adapter/index.js';
import { type Bank, findBank } from '../../src/domain/banks.js';
import type { Place } from './mistakes.js';
import { sendsPhone } from './safety-checks.js';
import { type OperationSpec, REQUEST_FIELDS } from './schema.js';
import type { Codes, Payee } from './variables.js';

type Row = { theirs: string; lookUp: false | undefined };

const countryOf = ({ phone, country }: Payee) => phone?.country ?? country;

/** The request field behind each variable whose name differs from that field's. */
const FIELD_OF: Record<string, string> = { first_name: 'name', last_name: 'name', network_code: 'network' };

export class Reach {
  private readonly networks: (Row & { network: string; country?: string })[];
  private readonly banks: (Row & Bank)[];
  private readonly listed: Pick<Operation, 'networks' | 'banks'>;

  constructor(
    private readonly spec: OperationSpec,
    place: Place,
  ) {
    this.networks = this.readNetworks(place.at('networks'));
    this.banks = this.readBanks(place.at('banks'));
    const ours = <One extends Row>({ theirs: _theirs, ...row }: One) => row;
    this.listed = { networks: spec.networks && this.networks.map(ours), banks: spec.banks && this.banks.map(ours) };
  }

  offer(sends: string[]): Pick<Operation, 'needs' | 'optional' | 'networks' | 'banks' | 'providerFields'> {
    const needs = REQUEST_FIELDS.filter((field) => this.spec.needs.some((one) => one.split('.')[0] === field));
    const sent = sends.map((name) => lookUp(FIELD_OF, name) ?? name);
    const fields = Object.entries(this.spec.provider_fields).map(([name, { about, required }]) => [
      name,
      { description: about, required },
    ]);
    return {
      ...this.listed,
      needs,
      optional: [...REQUEST_FIELDS, 'return_url' as const].filter(
        (field) => sent.includes(field) && !needs.some((needed) => needed === field),
      ),
      providerFields: fields.length > 0 ? Object.fromEntries(fields) : undefined,
    };
  }

  codesOf(payee: Payee): Codes {
    const country = countryOf(payee);
    const network = this.networks.find((row) => row.network === payee.network && (row.country ?? country) === country);
    const bank = this.banks.find((row) => row.country === country && row.code === payee.bank?.code);
    return { network_code: network?.theirs, bank: bank && { code: bank.theirs, name: bank.name } };
  }

  unfit(request: TransferRequest, sends: string[]): Unfit | undefined {
    const { type, phone, bank, merchant, amount } = request;
    const missing = this.spec.needs.find((need) => {
      const [role, field] = need.split('.') as ['sender' | 'recipient', keyof Party | undefined];
      return field && !request[role]?.[field];
    });
    if (missing) return { field: missing, unfit: `This provider needs ${missing}. Add it.` };
    const namesPayee = phone ?? bank ?? merchant;
    if (type === 'payout' && !namesPayee && !this.spec.insist.recipient)
      return { field: sendsPhone(sends) ? 'phone' : 'bank', unfit: 'Say whom to pay.' };
    return this.unfitCountry(request, amount.currency) ?? this.unfitNetwork(request, sends);
  }

  unfitNetwork(payee: Payee, sends: string[]): Unfit | undefined {
    if (!payee.phone || !sends.includes('network_code') || this.codesOf(payee).network_code) return undefined;
    const here = this.networks.filter(({ country }) => (country ?? countryOf(payee)) === countryOf(payee));
    const choice = here.map(({ network }) => network).join(', ');
    return {
      field: 'network',
      unfit: choice
        ? `Give the wallet's network, as one of: ${choice}.`
        : 'This provider reaches no wallets in that country.',
    };
  }

  private unfitCountry(payee: Payee, currency: string): Unfit | undefined {
    const { countries } = this.spec;
    const country = countryOf(payee);
    const carried = countries && lookUp(countries, country);
    if (!countries || carried?.includes(currency)) return undefined;
    return carried
      ? { field: 'currency', unfit: `In ${country}, this provider takes only ${carried.join(', ')}.` }
      : {
          field: payee.phone ? 'phone' : 'country',
          unfit: `This provider reaches only ${Object.keys(countries).join(', ')}.`,
        };
  }

  private readNetworks(place: Place): Reach['networks'] {
    const { networks = [], wallet_holder } = this.spec;
    const row = (network: string, theirs: string) => ({
      network,
      theirs,
      lookUp: wallet_holder?.except.includes(network) ? (false as const) : undefined,
    });
    if (Array.isArray(networks)) return networks.map((network) => row(network, network));
    return Object.entries(networks).flatMap(([country, table]) =>
      Object.entries(table).map(([name, theirs]) => {
        const known = NETWORKS.filter((one) => one.country === country).map(({ code }) => code);
        const network = networkCode(country, name);
        if (known.length > 0 && !known.includes(network))
          place.at(country, name).report(`Write one of: ${known.join(', ')}.`);
        return { ...row(network, theirs), country };
      }),
    );
  }

  private readBanks(place: Place): Reach['banks'] {
    const { banks, bank_holder } = this.spec;
    return Object.entries(banks ?? {}).flatMap(([country, table]) =>
      Object.entries(table).map(([code, written]) => {
        const own = typeof written === 'string' ? { code: written, name: '' } : written;
        const name = findBank(country, code)?.name ?? own.name;
        if (!name)
          place
            .at(country, code)
            .report(`The gateway does not know the bank ${code}. Write ${code}: { code: THEIR CODE, name: ITS NAME }.`);
        return {
          country,
          code,
          name,
          theirs: own.code,
          lookUp: bank_holder?.except.includes(code) ? false : undefined,
        };
      }),
    );
  }
}
