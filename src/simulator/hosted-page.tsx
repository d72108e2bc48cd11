import type { Router } from '@koa/router';
import { render } from 'preact-render-to-string';
import { toMajor } from './amounts.js';
import type { Bank } from './bank.js';
import type { ExchangeState, Payment } from './protocol.js';

export function priceOf({ currency, amount }: Pick<Payment, 'currency' | 'amount'>): string {
  const { maximumFractionDigits } = new Intl.NumberFormat('en', { style: 'currency', currency }).resolvedOptions();
  return `${currency.toUpperCase()} ${toMajor(amount, maximumFractionDigits)}`;
}

const STYLE = `body{font:16px/1.5 system-ui;background:#f4f5f7;color:#1b2430;display:grid;place-items:center;min-height:90vh}
main{background:#fff;padding:2rem;border-radius:12px;box-shadow:0 2px 12px #0002;width:min(22rem,80vw)}
button{font:inherit;padding:.6rem 1.4rem;margin-right:.6rem;border:1px solid #14532d;border-radius:6px;background:#fff}
button[value=pay]{background:#14532d;color:#fff}`;

function Page({ payment }: { payment: Payment }) {
  return (
    <html lang="en">
      <head>
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>Simulated payment page</title>
        <style>{STYLE}</style>
      </head>
      <body>
        <main>
          <p>Simulated payment page. No real money moves.</p>
          <h1>{priceOf(payment)}</h1>
          {payment.state === 'pending' ? (
            <form method="post">
              {payment.declines > 0 && <p role="alert">Declined. You can try again.</p>}
              <button type="submit" name="choice" value="pay">
                Pay
              </button>
              <button type="submit" name="choice" value="decline">
                Decline
              </button>
            </form>
          ) : (
            <p role="status">{`This payment is closed: ${payment.state}.`}</p>
          )}
        </main>
      </body>
    </html>
  );
}

/** The page on which a payer pays or declines, the same for every simulated provider. */
export function serveHostedPage(router: Router<ExchangeState>, bank: Bank): void {
  router.all('/pay/:id', (ctx) => {
    const payment = bank.byId(ctx.params.id ?? '');
    if (payment?.waitsFor !== 'page') return;
    if (ctx.method === 'POST' && payment.state === 'pending') {
      if (ctx.state.form.choice === 'pay') bank.resolve(payment);
      else bank.decline(payment);
      if (payment.state !== 'pending' && payment.returnUrl) return ctx.redirect(payment.returnUrl);
    }
    ctx.type = 'html';
    ctx.body = `<!doctype html>${render(<Page payment={payment} />)}`;
  });
}
