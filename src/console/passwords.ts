import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto';

type Cost = { N: number; r: number; p: number };

const COST: Cost = { N: 2 ** 15, r: 8, p: 3 };
const KEY_BYTES = 32;

const derive = (password: string, salt: string, cost: Cost): Promise<Buffer> =>
  new Promise((resolve, reject) =>
    scrypt(password.normalize('NFKC'), salt, KEY_BYTES, { ...cost, maxmem: 256 * cost.N * cost.r }, (error, key) =>
      error ? reject(error) : resolve(key),
    ),
  );

/** The cost is stored with the hash, so that it can rise without locking anyone out. */
const encode = (salt: string, key: Buffer) => ['scrypt', COST.N, COST.r, COST.p, salt, key.toString('hex')].join('$');

const NOBODYS_HASH = encode('', Buffer.alloc(KEY_BYTES));

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16).toString('hex');
  return encode(salt, await derive(password, salt, COST));
}

/** This takes just as long for an unknown operator, so that the response time does not reveal which names exist. */
export async function passwordMatches(password: string, hash = NOBODYS_HASH): Promise<boolean> {
  const [, N, r, p, salt = '', key = ''] = hash.split('$');
  const derived = await derive(password, salt, { N: Number(N), r: Number(r), p: Number(p) });
  return timingSafeEqual(derived, Buffer.from(key, 'hex'));
}

export const randomPassword = (): string => randomBytes(15).toString('base64url');

const SHORTEST = 12;
const LONGEST = 256;
/** Estimating is slow for long passwords, so only this many characters are judged. */
const LONGEST_ESTIMATED = 64;
/** On zxcvbn's scale, which means about 10^8 guesses. */
const LEAST_SCORE = 3;

/** Returns why the password is not acceptable, or undefined if it is. */
export async function weaknessOf(password: string, name: string): Promise<string | undefined> {
  if (password.length < SHORTEST || password.length > LONGEST) return `must have ${SHORTEST} to ${LONGEST} characters.`;
  // Loaded here, as the word lists are large and seldom needed.
  const [{ zxcvbn, zxcvbnOptions }, { dictionary, adjacencyGraphs }] = await Promise.all([
    import('@zxcvbn-ts/core'),
    import('@zxcvbn-ts/language-common'),
  ]);
  zxcvbnOptions.setOptions({ dictionary, graphs: adjacencyGraphs });
  const known = [name, ...name.split(/\W/), 'momogate', 'operator'];
  const { score } = zxcvbn(password.normalize('NFKC').slice(0, LONGEST_ESTIMATED), known);
  return score < LEAST_SCORE
    ? 'is too easy to guess. Use several unrelated words, or let the command make one up.'
    : undefined;
}
