/** Everything that a provider's simulator imports. */
export * from './amounts.js';
export * from './holders.js';
export * from './movements.js';
export type * from './protocol.js';
export * from './wire.js';
