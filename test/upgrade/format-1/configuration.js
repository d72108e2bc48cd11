/** The configuration under which the dump was written. Each account gets a simulator on loopback. */
export const ACCOUNTS = {
  mtn: { adapter: 'mtn-momo' },
  first: { adapter: 'mtn-momo' },
  second: { adapter: 'mtn-momo' },
  dry: { adapter: 'mtn-momo' },
  mpesa: { incoming_app: 'remit' },
  unclaimed: { adapter: 'mpesa' },
  till: { adapter: 'mpesa', settings: { till: '600200' } },
  airtel: { adapter: 'airtel-money' },
  pawapay: {},
  paystack: {},
  stripe: {},
};

export const GATEWAY = {
  routes: [{ country: 'CM', currency: 'XAF', provider: 'first', fallbacks: ['second'] }],
};
