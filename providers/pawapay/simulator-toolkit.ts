/** The simulated pawaPay's answers about networks. */
import type { Router } from '@koa/router';
import { answer, type ExchangeState } from '../../src/simulator/index.js';

/** It predicts in Zambia only. A number that ends in 9922 has moved to Airtel. */
const PREDICTIONS: [number: RegExp, provider: string][] = [
  [/^260(\d{5}9922|[79]7\d{7})$/, 'AIRTEL_OAPI_ZMB'],
  [/^260[79]6\d{7}$/, 'MTN_MOMO_ZMB'],
  [/^260[79]5\d{7}$/, 'ZAMTEL_ZMB'],
];

/** `closed` holds entries such as `MTN_MOMO_ZMB PAYOUT`. */
export function serveToolkit(router: Router<ExchangeState>, closed: Set<string>): void {
  router.post('/v2/predict-provider', (ctx) => {
    const phoneNumber = String(ctx.state.json?.phoneNumber).replace(/\D/g, '');
    const provider = PREDICTIONS.find(([number]) => number.test(phoneNumber))?.[1];
    if (provider) return answer(ctx, 200, { country: 'ZMB', provider, phoneNumber });
    answer(ctx, 400, { failureReason: { failureCode: 'INVALID_PARAMETER', failureMessage: 'Unknown number' } });
  });
  router.get('/v2/availability', (ctx) => {
    const codes = new Set([...PREDICTIONS.map(([, code]) => code), ...[...closed].map((one) => one.split(' ')[0])]);
    const countries = [...codes].map((provider = '') => {
      const operationTypes = ['DEPOSIT', 'PAYOUT', 'REFUND', 'REMITTANCE'].map((operationType) => ({
        operationType,
        status: closed.has(`${provider} ${operationType}`) ? 'CLOSED' : 'OPERATIONAL',
      }));
      return { country: provider.slice(-3), providers: [{ provider, operationTypes }] };
    });
    answer(ctx, 200, countries);
  });
}
