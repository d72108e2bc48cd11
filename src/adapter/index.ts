/** Everything that an adapter imports. */
export { type Failure, type FailureCode, failure } from '../domain/failure.js';
export {
  fromUnits,
  isoDecimals,
  type Money,
  money,
  sameMoney,
  signed,
  toUnits,
} from '../domain/money.js';
export { NETWORKS, networkCode } from '../domain/networks.js';
export type * from '../domain/observation.js';
export type { Phone } from '../domain/phone.js';
export type * from '../domain/request.js';
export { DAY, HOUR, MINUTE, SECOND } from '../domain/time.js';
export * from './amounts.js';
export * from './auth.js';
export * from './banks.js';
export * from './bodies.js';
export * from './ciphers.js';
export type * from './contract.js';
export * from './json.js';
export type * from './kit.js';
export * from './lists.js';
export * from './signatures.js';
export * from './translate.js';
export * from './unlisted.js';
