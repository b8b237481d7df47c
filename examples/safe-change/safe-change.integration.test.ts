import { RequestService } from '@penstock/api';
import { eventually, Tenant, useStack } from '@penstock/test-harness';

const stack = useStack();

test('the example does what its page says', async () => {
  const author = await Tenant.create(stack);
  const reviewer = (await author.withKey({ role: 'editor' })).client(RequestService);
  const penstock = (line) => author.command(line, { cwd: import.meta.dirname });
  const order = async (id, total) =>
    (await author.gate('order.pre', { order: { total } }, { subject: { type: 'order', id } })).body;
  const request = () =>
    eventually(async () => {
      const { requests } = await reviewer.listRequests({ status: 'PENDING' });
      expect(requests).toHaveLength(1);
      return requests[0];
    });
  const approve = async () =>
    reviewer.answerRequest({ id: (await request()).id, reply: { action: 'approve' } });

  await penstock('pipeline save minimum-50.yaml');
  await penstock('org update --require-review');

  const broken =
    'The test "the starter kit is allowed" expected the outcome "succeeded", but got "rejected"';
  expect(await penstock('pipeline check minimum-100.yaml')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(broken),
  });
  expect(await penstock('pipeline save minimum-100.yaml')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(broken),
  });

  expect(
    (await penstock('pipeline save minimum-75.yaml --candidate --percent 10')).stdout,
  ).toContain('Candidate 1 of minimum-order is a shadow, beside version 1.');
  for (const [id, total] of Object.entries({ 1: 60, 2: 70, 3: 200, 4: 10 })) {
    expect((await order(id, total)).candidate).toBeUndefined();
    if (total >= 50) await penstock(`measure record paid ${total} --subject order:${id}`);
  }
  await eventually(async () => {
    const { stdout } = await penstock('pipeline candidate minimum-order');
    expect(stdout).toContain(
      'Replayed 4: 2 changed, 0 undecided, 2 the same.\n  2 succeeded → rejected (paid 130)',
    );
    expect(stdout).toMatch(/order:2 +succeeded +rejected[^]*order:1 +succeeded +rejected/);
  });
  await eventually(async () => {
    const { message } = (await request()).spec;
    expect(message).toMatch(/^-.*order.total >= 50[^]*^\+.*order.total >= 75/m);
    expect(message).toContain('It passes the 3 saved tests that cover it.');
    expect(message).toContain('2 succeeded → rejected (paid 130)');
  });

  expect((await penstock('pipeline promote minimum-order')).stderr).toContain(
    'you cannot approve your own change',
  );
  await approve();
  await eventually(async () => expect((await order('5', 200)).candidate).toBeDefined());
  const runs = await Promise.all(
    Array.from({ length: 300 }, (_, index) => order(`new-${index}`, 60)),
  );
  const onCanary = runs.filter(({ candidate }) => candidate);
  // For a fair draw, the odds of falling outside these bounds are under one in a million.
  expect(onCanary.length).toBeGreaterThan(6);
  expect(onCanary.length).toBeLessThan(60);
  expect(runs.filter(({ errorClass }) => errorClass === 'rejected')).toEqual(onCanary);
  await eventually(async () => {
    const { stdout } = await penstock('pipeline metrics minimum-order');
    expect(stdout).toMatch(/^version 1 [^]*^candidate 1 [^]*^paid +version 1 +3 +330 +110$/m);
  });

  expect((await penstock('pipeline promote minimum-order')).stdout).toContain('is at version 2');
  expect(await order('6', 60)).toMatchObject({ version: 2, errorClass: 'rejected' });

  expect((await penstock('pipeline rollback minimum-order')).stdout).toContain(
    'is still at version 2',
  );
  await approve();
  await eventually(async () =>
    expect(await order('7', 60)).toMatchObject({ version: 3, status: 'SUCCEEDED' }),
  );
});
