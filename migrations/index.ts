import * as transfers from './001-transfers.js';
import * as operators from './002-operators.js';
import * as statements from './003-statements.js';
import * as splitTransfers from './004-split-transfers.js';
import * as sweeps from './005-sweeps.js';
import * as eventOrder from './006-event-order.js';
import * as unlistedCodes from './007-unlisted-codes.js';
import * as people from './009-people.js';
import * as float from './010-float.js';
import * as sealing from './011-sealing.js';
import * as batches from './012-batches.js';
import * as consoleWork from './014-console.js';
import * as fetch from './015-fetch.js';
import * as packing from './016-packing.js';
import * as batchKeys from './017-batch-keys.js';
import * as pruning from './018-pruning.js';
import type { Migration } from './migration.js';

/** In order. Static imports work from a packed install too. Never edit one that has been released: add another. */
export const MIGRATIONS: Record<string, Migration> = {
  '001-transfers': transfers,
  '002-operators': operators,
  '003-statements': statements,
  '004-split-transfers': splitTransfers,
  '005-sweeps': sweeps,
  '006-event-order': eventOrder,
  '007-unlisted-codes': unlistedCodes,
  '009-people': people,
  '010-float': float,
  '011-sealing': sealing,
  '012-batches': batches,
  '014-console': consoleWork,
  '015-fetch': fetch,
  '016-packing': packing,
  '017-batch-keys': batchKeys,
  '018-pruning': pruning,
};
