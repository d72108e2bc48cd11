import { expect, test } from '@jest/globals';
import { failure } from '../../src/domain/failure.js';
import { Desk } from './desk.js';

test("a provider's words about a declined try do not name the payer's document", () => {
  const desk = new Desk();
  desk.start('card', 'collection', { details: { sender: { id_number: 'P99887766' } } });
  const lastDecline = { ...failure('declined_by_provider'), message: 'Passport P99887766 has expired' };
  desk.send('card', { kind: 'pending', lastDecline });
  expect(desk.get('card').attempts[0].decline.message).toBe('Passport [personal] has expired');
});
