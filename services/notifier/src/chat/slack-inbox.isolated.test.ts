import { eventually, Office, usePeople } from '@penstock/test-harness';

const world = usePeople({ split: true });
const { slack, stack } = world;

// The fake waits three seconds for an answer, as Slack does.
test('a press is answered while hitl is frozen, and counts even if the notifier is then killed', async () => {
  const office = await (await Office.create(world)).connect();
  const { email, slackUserId } = await office.hire('Member');
  const id = await office.open({ assignees: [email] });
  const card = await eventually(() => {
    expect(slack.in(slackUserId)).toHaveLength(1);
    return slack.in(slackUserId)[0];
  });

  stack.signal('hitl', 'SIGSTOP');
  expect((await slack.press(office.slackUrl, card, 'Approve', slackUserId)).status).toBe(200);
  await stack.kill(['notifier', 'hitl']);
  await stack.stop();
  await stack.start();
  await eventually(async () =>
    expect((await office.read(id)).votes).toMatchObject([{ name: 'Member', channel: 'slack' }]),
  );
});
