import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Tenant, useParts, useStack } from '@penstock/test-harness';
import { startPartners } from './partners.mjs';

const stack = useStack();
const keep = useParts();
const sample = (name) => JSON.parse(readFileSync(join(import.meta.dirname, name), 'utf8'));

test('the example does what its page says', async () => {
  const { urls } = keep(await startPartners());
  const tenant = await Tenant.create(stack);
  expect(await tenant.command(['apply', join(import.meta.dirname, 'config')])).toMatchObject({
    code: 0,
    stdout: expect.not.stringContaining('warning '),
  });
  for (const [name, url] of Object.entries(urls)) {
    await tenant.command(['connection', 'set', name, '--base-url', url]);
  }

  const faulty = await tenant.gate('checkout.pre', sample('faulty-order.json'));
  expect(
    faulty.body.violations.map(({ code, field, severity }) => `${code} ${field} ${severity}`),
  ).toEqual([
    'POSTCODE address.postcode error',
    'TAX_ID taxId error',
    'QUANTITY items[1].quantity error',
    'TOO_SOON deliverOn error',
    'CREDIT taxId error',
    'REVIEW email warning',
  ]);
  const quote = await tenant.gate('quote.pre', sample('faulty-order.json'));
  expect(quote.body).toMatchObject({
    errorClass: 'rejected',
    reasons: ['A postcode has 8 digits'],
  });

  for (let count = 0; count < 5; count++) {
    expect((await tenant.gate('checkout.pre', sample('order.json'))).body).toMatchObject({
      violations: [],
      output: {
        email: 'compras@example.com',
        taxId: '12345678000195',
        tax: 11.04,
        total: 74.51,
        freight: 24,
        discount: 0.07,
      },
    });
  }
  expect((await tenant.gate('checkout.pre', sample('order.json'))).body.violations).toMatchObject([
    { code: 'TOO_MANY' },
  ]);
});
