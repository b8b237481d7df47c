import { eventually, Office, usePeople } from '@penstock/test-harness';

const world = usePeople();
const { telegram, slack } = world;

test("a message to the owners reaches each one's addresses once, and nobody else", async () => {
  const office = await (await Office.create(world)).connect();
  const owner = await office.hire('Owner', { role: 'owner' });
  await office.hire('Editor', { role: 'editor' });
  const send = () => office.send({ text: 'For you', to: 'owner' }, 'once');
  expect((await send()).id).toBe((await send()).id);
  await office.drained();
  expect(await office.deliveries()).toHaveLength(3);
  for (const got of [
    telegram.in(owner.telegramUserId),
    slack.in(owner.slackUserId),
    world.mail.to(owner.email),
  ]) {
    expect(got).toMatchObject([{ text: expect.stringContaining('For you') }]);
  }
  await expect(office.send({ text: 'Hi', to: 'ops' })).rejects.toThrow('must be "owner"');
});

test('an owner whom no channel reaches is in the log, although another is reached', async () => {
  const office = await (await Office.create(world)).connect();
  await office.channels.deleteChannel({ name: 'mail' });
  await office.hire('Linked', { role: 'owner' });
  const { email } = await office.hire('Unlinked', {
    role: 'owner',
    slackUserId: '',
    telegramUserId: '',
  });
  await office.send({ text: 'Told', to: 'owner' });
  await office.open({ title: 'Asked', assignees: ['role:owner'] });
  await eventually(async () =>
    expect(await office.deliveries({ status: 'UNROUTED' })).toMatchObject(
      ['Told', 'Asked'].map((text) => ({
        text,
        surface: { to: email },
        error: expect.stringContaining("this owner's"),
      })),
    ),
  );
});

test('a request is in the log of an organization that has never had a channel', async () => {
  const office = await Office.create(world);
  const requestId = await office.open({ title: 'Anyone?' });
  await eventually(async () =>
    expect(await office.deliveries()).toMatchObject([
      { requestId, text: 'Anyone?', status: 'UNROUTED' },
    ]),
  );
});

test('requests that open together are each logged once, in their own organization', async () => {
  const offices = await Promise.all([Office.create(world), Office.create(world)]);
  const titles = Array.from({ length: 20 }, (_, index) => `Refund "${index}" for $1`);
  const opened = await Promise.all(
    offices.map((office) => Promise.all(titles.map((title) => office.open({ title })))),
  );
  for (const [which, office] of offices.entries()) {
    await eventually(async () => {
      const logged = (await office.deliveries()).map(({ requestId, text }) => [requestId, text]);
      expect(logged.toSorted()).toEqual(
        opened[which].map((id, index) => [id, titles[index]]).toSorted(),
      );
    });
  }
});

test('with no channel at all, a request for the owners is logged for each of them', async () => {
  const office = await Office.create(world);
  const first = await office.hire('First', { role: 'owner' });
  const second = await office.hire('Second', { role: 'owner' });
  await office.open({ title: 'Asked', assignees: ['role:owner'] });
  await eventually(async () =>
    expect((await office.deliveries()).map(({ surface }) => surface.to).toSorted()).toEqual([
      first.email,
      second.email,
    ]),
  );
});
