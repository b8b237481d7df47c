import {
  chain,
  eventually,
  EVERY_SECOND,
  nodes,
  scheduledGraph,
  useStack,
} from '@penstock/test-harness';

const stack = useStack();
let tenant, graph, schedules, create, overview, fires, firesAtLeast;

beforeEach(async () => {
  ({ tenant, graph, schedules, create, overview, fires, firesAtLeast } =
    await scheduledGraph(stack));
});

test.each([
  [{ cron: '61 * * * *' }, 'cron: Invalid value for minute'],
  [{ cron: 'daily' }, 'five fields'],
  [{ cron: '2027-03-01T00:00:00' }, 'five fields'],
  [{ cron: '0 0 30 2 *' }, 'never be due'],
  [{ timezone: 'New York' }, 'IANA time zone'],
  [{ inputJson: '[]' }, 'JSON object'],
  [{ pipeline: 'none' }, 'no pipeline "none"'],
])('a schedule with %j is refused', async (settings, message) => {
  await expect(create('a', '0 0 * * *', settings)).rejects.toThrow(message);
});

test.each([
  ['the brake', (off) => schedules.setScheduleBrake({ braked: off })],
  [
    'disabling the schedule',
    (off) => schedules.updateSchedule({ schedule: { key: 'tick', enabled: !off } }),
  ],
  [
    'disabling its pipeline',
    (off) => tenant.rest(`PATCH /api/pipelines/${graph.id}`, { enabled: !off }),
  ],
])('%s stops it, and what was due meanwhile never runs', async (_, turn) => {
  await create('tick', EVERY_SECOND);
  await firesAtLeast('tick', 1);
  await turn(true);
  await eventually(async () => expect((await overview()).schedules[0].nextDueAt).toBeUndefined());
  const stoppedAt = Date.now();
  await tenant.runDurably(chain(nodes.wait(2100)));
  const [count, releasedAt] = [(await fires('tick')).length, Date.now()];
  await turn(false);
  const all = await firesAtLeast('tick', count + 1);
  expect(all.filter(({ at }) => Date.parse(at) > stoppedAt && Date.parse(at) < releasedAt)).toEqual(
    [],
  );
  await schedules.deleteSchedule({ key: 'tick' });
});
