import { expect, test } from '@jest/globals';
import { explain } from '../../src/cli/explain.js';
import { WrongFormat } from '../../src/db/format.js';
import { CannotOpen } from '../../src/db/keyring.js';
import { StatementError } from '../../src/statements/errors.js';

test.each([CannotOpen, WrongFormat, StatementError])('%p is shown as its message alone', (Known) => {
  const error = new Known('The cause, and the fix.');
  expect(explain(error)).toBe(error.message);
});

test('a bug is shown with its stack trace', () => {
  expect(explain(new TypeError('x is undefined'))).toContain('explain.test.ts');
});
