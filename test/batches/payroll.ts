import { randomUUID } from 'node:crypto';
import { expect } from '@jest/globals';
import { csv } from '../statements/files.js';
import { eventually } from '../support/waiting.js';

export const HEADER = ['reference', 'phone', 'amount', 'currency'];
export const XLSX = 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet';

let payees = 0;

/** Rows with references and phones that no other row has. No phone ends as a simulator's scenarios do. */
export const payroll = (count, amount = '100') =>
  Array.from({ length: count }, () => [`pay-${++payees}`, `+25471${String(payees).padStart(5, '0')}55`, amount, 'KES']);

/** Calls about batches, as the rig's app makes them. */
export function batchesOf(rig, account = 'mpesa') {
  const read = async (id) => (await rig.get(`/v1/batches/${id}`)).body;
  const batches = {
    read,
    send: (content, { query = '', type = 'text/csv', key = randomUUID(), ...options } = {}) =>
      rig.post(`/v1/batches${query}`, content, { key, headers: { 'content-type': type }, ...options }),
    until: (id, wanted, limitMs) =>
      eventually(async () => {
        const batch = await read(id);
        expect(batch).toMatchObject(typeof wanted === 'string' ? { status: wanted } : wanted);
        return batch;
      }, limitMs),
    /** Takes a file, or rows under the usual header, and resolves with the batch once it is checked. */
    async upload(content, options) {
      const { status, body } = await batches.send(
        Array.isArray(content) ? csv([HEADER, ...content]) : content,
        options,
      );
      expect({ status, problem: body.detail }).toEqual({ status: 201 });
      return batches.until(body.id, { status: expect.not.stringMatching('checking') });
    },
    act: (id, action, body, options) => rig.post(`/v1/batches/${id}/${action}`, body, options),
    async start(rows, options) {
      const { id, digest } = await batches.upload(rows, options);
      expect((await batches.act(id, 'start', { digest, accept_warnings: true })).body).toMatchObject({ id });
      return id;
    },
    rows: async (id, query = '') => (await rig.get(`/v1/batches/${id}/rows?limit=500${query}`)).body.data,
    /** How often the provider has paid each of these rows, by its own record. */
    timesPaid(rows) {
      const paid = rig.sims[account].payments.filter(({ state }) => state === 'succeeded');
      return rows.map(([, phone]) => paid.filter((payment) => payment.phone?.endsWith(phone.slice(-9))).length);
    },
  };
  return batches;
}
