/**
 * The mobile money networks, under the codes that apps use. A network is where a wallet lives, and several providers can
 * reach the same one, so the list is in the core even though some networks share a name with a provider.
 */
import type { Phone } from './phone.js';

export type Network = {
  country: string;
  code: string;
  name: string;
  /** Former brand names, and the names of the carrier or its wallet. */
  aliases: string[];
  /** How its national significant numbers begin. A wallet that is no carrier has none. */
  prefixes: string[];
};

type Row = [code: string, name: string, prefixes: string, aliases?: string];

/** The prefixes are the regulators' allocations, as the libphonenumber project records them. */
const TABLE: Record<string, Row[]> = {
  BF: [
    ['moov', 'Moov Money', '01 02 03 50 51 52 53 60 61 62 63 70 71 72 73', 'onatel telmob'],
    ['orange', 'Orange Money', '04 05 06 07 4 54 55 56 57 64 65 66 67 74 75 76 77'],
    ['telecel', 'Telecel Money', '58 68 69 78 79'],
    ['wave', 'Wave', ''],
  ],
  BJ: [
    ['celtiis', 'Celtiis Cash', '0128 014 0192 0193'],
    ['moov', 'Moov Money', '0145 0155 0158 0160 0163 0164 0165 0168 0194 0195 0198 0199', 'flooz'],
    ['mtn', 'MTN MoMo', '0142 0146 015 0161 0162 0166 0167 0169 0190 0191 0196 0197'],
  ],
  CD: [
    ['africell', 'Afrimoney', '90 91'],
    ['airtel', 'Airtel Money', '96 97 98 99'],
    ['orange', 'Orange Money', '80 84 85 89', 'tigo'],
    ['vodacom', 'Vodacom M-Pesa', '81 82 83 86', 'mpesa'],
  ],
  CG: [
    ['airtel', 'Airtel Money', '04 05', 'warid'],
    ['mtn', 'MTN MoMo', '06'],
  ],
  CI: [
    ['moov', 'Moov Money', '01', 'flooz'],
    ['mtn', 'MTN MoMo', '05'],
    ['orange', 'Orange Money', '07'],
    ['wave', 'Wave', ''],
  ],
  CM: [
    ['mtn', 'MTN MoMo', '650 651 652 653 654 67 680 681 682 683'],
    ['orange', 'Orange Money', '64 655 656 657 658 659 686 687 688 689 69'],
  ],
  ET: [
    ['mpesa', 'Safaricom M-Pesa', '7', 'safaricom'],
    ['telebirr', 'telebirr', '9', 'ethiotelecom'],
  ],
  GA: [
    ['airtel', 'Airtel Money', '04 07 4 7'],
    ['moov', 'Moov Money', '05 06 5 6', 'libertis'],
  ],
  GH: [
    ['airteltigo', 'AT Money', '23 26 27 56 57', 'at airtel tigo'],
    ['mtn', 'MTN MoMo', '24 25 53 54 55 59'],
    ['telecel', 'Telecel Cash', '20 50', 'vodafone'],
  ],
  GM: [
    ['africell', 'Afrimoney', '2 40 41 45 7'],
    ['qcell', 'QMoney', '3 50 51 52 53 54 58 59'],
    ['wave', 'Wave', ''],
  ],
  GN: [
    ['mtn', 'MTN MoMo', '66', 'areeba'],
    ['orange', 'Orange Money', '61 62'],
  ],
  KE: [
    ['airtel', 'Airtel Money', '10 73 75 761 762 78'],
    ['mpesa', 'Safaricom M-Pesa', '11 14 70 71 72 74 757 758 759 768 769 79', 'safaricom'],
    ['telkom', 'T-Kash', '120 77', 'tkash'],
  ],
  LR: [
    ['mtn', 'MTN MoMo', '555 8', 'lonestar'],
    ['orange', 'Orange Money', '7', 'cellcom'],
  ],
  LS: [
    ['econet', 'EcoCash', '6', 'ecocash'],
    ['mpesa', 'Vodacom M-Pesa', '5', 'vodacom'],
  ],
  MG: [
    ['airtel', 'Airtel Money', '33 35'],
    ['orange', 'Orange Money', '32 37'],
    ['yas', 'MVola', '34 36 38', 'telma mvola'],
  ],
  ML: [
    ['moov', 'Moov Money', '6 89 95 96 97 98 99', 'malitel'],
    ['orange', 'Orange Money', '7 82 83 84 85 90 91 92 93 94'],
    ['wave', 'Wave', ''],
  ],
  MW: [
    ['airtel', 'Airtel Money', '9'],
    ['tnm', 'TNM Mpamba', '8', 'mpamba'],
  ],
  MZ: [
    ['movitel', 'e-Mola', '86 87', 'emola'],
    ['tmcel', 'mKesh', '82 83', 'mcel mkesh'],
    ['vodacom', 'Vodacom M-Pesa', '84 85', 'mpesa'],
  ],
  NE: [
    ['airtel', 'Airtel Money', '77 86 87 88 89 96 97 98 99'],
    ['moov', 'Moov Money', '74 84 85 94 95', 'flooz'],
  ],
  NG: [
    ['airtel', 'Airtel Smartcash', '701 708 802 808 812 901 902 904 907 911 912', 'smartcash'],
    ['mtn', 'MTN MoMo', '7025 7026 703 704 706 707 803 806 810 813 814 816 903 906 913 916'],
  ],
  RW: [
    ['airtel', 'Airtel Money', '72 73', 'tigo airteltigo'],
    ['mtn', 'MTN MoMo', '78 79'],
  ],
  SL: [
    ['africell', 'Afrimoney', '30 33 70 77 8 9'],
    ['orange', 'Orange Money', '7'],
  ],
  SN: [
    ['expresso', 'E-Money', '70'],
    ['orange', 'Orange Money', '71 77 78'],
    ['wave', 'Wave', ''],
    ['yas', 'Mixx by Yas', '76', 'free tigo mixx'],
  ],
  TD: [
    ['airtel', 'Airtel Money', '6 8'],
    ['moov', 'Moov Money', '3 9', 'tigo'],
  ],
  TG: [
    ['moov', 'Moov Money', '78 79 96 97 98 99', 'flooz'],
    ['yas', 'Mixx by Yas', '70 71 72 90 91 92 93', 'togocom tmoney mixx'],
  ],
  TZ: [
    ['airtel', 'Airtel Money', '66 68 69 78'],
    ['halotel', 'HaloPesa', '61 62 63', 'halopesa'],
    ['vodacom', 'Vodacom M-Pesa', '74 75 76 79', 'mpesa'],
    ['yas', 'Mixx by Yas', '65 67 70 71 77', 'tigo tigopesa zantel mixx'],
  ],
  UG: [
    ['airtel', 'Airtel Money', '70 730 74 75 795', 'warid'],
    ['mtn', 'MTN MoMo', '76 77 78 790 791 792 793'],
    ['wave', 'Wave', ''],
  ],
  ZM: [
    ['airtel', 'Airtel Money', '57 77 97'],
    ['mtn', 'MTN MoMo', '56 76 96'],
    ['zamtel', 'Zamtel Kwacha', '55 75 95'],
  ],
};

const words = (text = '') => text.split(' ').filter(Boolean);

export const NETWORKS: Network[] = Object.entries(TABLE).flatMap(([country, rows]) =>
  rows.map(([code, name, prefixes, aliases]) => ({
    country,
    code,
    name,
    aliases: words(aliases),
    prefixes: words(prefixes),
  })),
);

const BY_NAME = new Map(
  NETWORKS.flatMap((network) =>
    [network.code, ...network.aliases].map((name) => [`${network.country} ${name}`, network]),
  ),
);
const BY_PREFIX = new Map(
  NETWORKS.flatMap(({ country, code, prefixes }) => prefixes.map((prefix) => [`${country} ${prefix}`, code])),
);
const LONGEST_PREFIX = 4;

/** Finds a network by its code or an alias, however it is capitalised or spaced ("M-Pesa", "Airtel Tigo"). */
export const findNetwork = (country: string | undefined, name: string): Network | undefined =>
  BY_NAME.get(`${country} ${name.toLowerCase().replace(/[\s_-]/g, '')}`);

/** The code for a network's name. An unknown name is returned as it is, so that an account can add its own network. */
export const networkCode = (country: string | undefined, name: string): string =>
  findNetwork(country, name)?.code ?? name;

/** The carrier that the number was first given to. Numbers move between carriers, so this is only a hint. */
export function carrierOf({ country, significant }: Phone): string | undefined {
  for (let length = LONGEST_PREFIX; length > 0; length--) {
    const code = BY_PREFIX.get(`${country} ${significant.slice(0, length)}`);
    if (code) return code;
  }
  return undefined;
}
