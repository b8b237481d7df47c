import { SEEDED } from '@penstock/test-harness';
import fc from 'fast-check';
import { Shares } from './shares';

function fill(shares, tenants) {
  for (let tenant; (tenant = tenants.find((each) => shares.hasRoom(each, 1)));) {
    shares.add(tenant, 1);
    tenants.push(tenants.shift());
  }
}

test.each([
  [['a'], 600],
  [['a', 'b'], 400],
  [['a', 'b', 'c'], 300],
])('of 1,200, the tenants %j get %i each, and another still has room', (tenants, each) => {
  const shares = new Shares(1200);
  fill(shares, [...tenants]);
  expect(tenants.map((tenant) => shares.heldBy(tenant))).toEqual(tenants.map(() => each));
  expect(shares.hasRoom('newcomer', 1)).toBe(true);
});

test('no more than one call past the total is ever held, and all comes back', () => {
  const calls = fc.array(
    fc.tuple(fc.constantFrom('a', 'b', 'c', 'd'), fc.integer({ min: 1, max: 60 })),
  );
  const isBounded = (all) => {
    const shares = new Shares(100);
    const taken = all.filter(([tenant, amount]) => {
      if (!shares.hasRoom(tenant, amount)) return false;
      shares.add(tenant, amount);
      return true;
    });
    expect(taken.reduce((sum, [, amount]) => sum + amount, 0)).toBeLessThan(100 + 60);
    for (const [tenant, amount] of taken) shares.add(tenant, -amount);
    fill(shares, ['a']);
    expect(shares.heldBy('a')).toBe(50);
  };
  fc.assert(fc.property(calls, isBounded), SEEDED);
});
