import { restate } from 'penstock/sdk';
import { mockContext } from 'penstock/testing';
import limiter from './features/mail/send-mail-limiter.pipeline';
import sendMail from './features/mail/send-mail.pipeline';
import takeReturn from './features/shop/return.pipeline';
import bookTrip from './features/trips/book-trip.pipeline';

const done = () => ({ id: '1' });

test('a trip that is cancelled halfway is undone, last part first', async () => {
  const cancel = () => Promise.reject(new restate.CancelledError());
  const ctx = mockContext({
    steps: { 'book flight': done, 'book hotel': cancel, 'undo hotel': done, 'undo flight': done },
  });
  await expect(ctx.invoke(bookTrip, 'run', { city: 'Oslo' })).rejects.toThrow('Cancelled');
  expect(ctx.mock.steps).toEqual(['book flight', 'book hotel', 'undo hotel', 'undo flight']);
  expect(ctx.mock.progress.at(-1)).toEqual({ percentage: 33, stage: 'hotel' });
});

test('a return lapses after 30 days, which take no time here', async () => {
  const ctx = mockContext({ now: 0 });
  expect(await ctx.invoke(takeReturn, 'run', { sku: 'A' })).toBe('lapsed');
  expect(await ctx.date.toJSON()).toBe('1970-01-31T00:00:00.000Z');
});

test('a return that has come is put back', async () => {
  const ctx = mockContext({ promises: { parcel: 'received' }, calls: { 'stock/add': () => {} } });
  expect(await ctx.invoke(takeReturn, 'run', { sku: 'A' })).toBe('received');
  expect(ctx.mock.calls).toEqual([{ target: 'stock/add', key: 'A', input: 1 }]);
});

test('the limiter spaces its turns, and mail books its cost', async () => {
  const its = mockContext({ now: 1000 });
  const reserve = () => its.invoke(limiter, 'reserve', { perSecond: 5 });
  expect([await reserve(), await reserve()]).toMatchObject([{ waitMs: 0 }, { waitMs: 200 }]);

  const ctx = mockContext({
    calls: { 'send-mail-limiter/reserve': reserve },
    steps: { send: done },
  });
  expect(await ctx.invoke(sendMail, 'run', { to: 'a@example.com' })).toEqual({ turnAt: 1400 });
  expect(ctx.mock.spend).toMatchObject([{ service: 'mail', costUsd: 0.001 }]);
});
