import { MetricsService, RunService } from '@penstock/api';
import { chain, eventually, nodes, Tenant, useStack } from '@penstock/test-harness';

const stack = useStack();

const CHECKS = chain(
  {
    id: 'rules',
    type: 'rules',
    config: {
      rules: [
        {
          code: 'MIN_TOTAL',
          conditions: { formula: 'number(order.total) >= 50' },
          message: 'Too small',
        },
        {
          code: 'LARGE',
          conditions: { formula: 'number(order.total) < 5000' },
          message: 'Large',
          severity: 'warning',
        },
      ],
    },
  },
  {
    id: 'set',
    type: 'transform',
    config: { set: [{ target: 'day', formula: 'upper(order.day)' }] },
  },
);
const INDEX = { customer: 'order.customer', total: 'order.total', day: 'order.day' };
const ORDERS = {
  small: '{"customer":"c1","total":20,"day":"2027-02-28"}',
  usual: '{"customer":"007","total":"1000.50","day":"2027-03-01"}',
  large: '{"customer":"c1","total":9007199254740993,"day":"2027-03-02"}',
  broken: '{"customer":"it\'s \\u0000 %","total":60,"day":{}}',
};

describe.each(['gate', 'durable'])('the runs of a %s', (kind) => {
  const ids = {};
  let [tenant, key] = [];
  beforeAll(async () => {
    tenant = await Tenant.create(stack);
    const saved = await tenant.listen(CHECKS, { index: INDEX });
    key = saved.key;
    for (const [name, order] of Object.entries(ORDERS)) {
      const about = `"subject":{"type":"order","id":"${name}","keys":{"code":"E-${name}"}}`;
      const { body } = await (kind === 'gate'
        ? tenant.rest(
            `POST /api/triggers/${saved.trigger}`,
            `{"input":{"order":${order}},${about}}`,
          )
        : tenant.rest(
            'POST /api/events',
            `{"type":"${saved.type}","payload":{"order":${order}},${about}}`,
          ));
      ids[name] = (
        await tenant.ended(kind === 'gate' ? body.id : await tenant.runOfEvent(body.id))
      ).id;
    }
  });

  const found = async (search) => {
    const { runs } = await tenant.client(RunService).listRuns({ pipeline: key, ...search });
    return runs.map(({ subject }) => subject.id).join(' ');
  };

  test.each([
    [{ where: ['customer=c1'] }, 'large small'],
    [{ where: ['customer=c1', 'total > 1000'] }, 'large'],
    [{ where: ['total>1000'] }, 'large usual'],
    [{ where: ['total<=1000.5'] }, 'broken usual small'],
    [{ where: ['total=1000.500'] }, 'usual'],
    [{ where: ['total=9007199254740993'] }, 'large'],
    [{ where: ['total=9007199254740992'] }, ''],
    [{ where: ['customer=7'] }, ''],
    [{ where: ['customer=007'] }, 'usual'],
    [{ where: ["customer=it's \0 %"] }, 'broken'],
    [{ where: ['day>=2027-03-01'] }, 'large usual'],
    [{ where: ['customer=c1'], statuses: ['SUCCEEDED', 'CANCELLED'] }, 'large'],
    [{ statuses: ['FAILED'] }, 'broken small'],
    [{ statuses: ['REJECTED'] }, 'small'],
    [{ statuses: ['ERRORED', 'SUCCEEDED'] }, 'broken large usual'],
    [{ errorClass: 'rejected' }, 'small'],
    [{ violationCode: 'LARGE' }, 'large'],
    [{ subjectKeys: { code: 'E-usual' } }, 'usual'],
  ])('are found by %j', async (search, expected) => {
    expect(await found(search)).toBe(expected);
  });

  test('are found by the start of an id, and a misspelt search is refused', async () => {
    expect(await found({ idPrefix: ids.usual.slice(0, 30).toUpperCase() })).toBe('usual');
    await expect(found({ where: ['custmer=c1'] })).rejects.toThrow('"customer"');
    await expect(found({ where: ['total=>1'] })).rejects.toThrow('such as total>1000');
    const listed = await tenant.command(`run list --pipeline ${key} --where total<50`);
    expect(listed.stdout).toMatch(new RegExp(`${ids.small} .* REJECTED`));
  });

  test('count their rejections apart from their failures, and their violations by code', async () => {
    const counts = { count: 4n, rejected: 1n, failed: 1n };
    const violations = [
      { code: 'LARGE', runs: 1n },
      { code: 'MIN_TOTAL', runs: 1n },
    ];
    await eventually(async () =>
      expect(
        await tenant.client(MetricsService).getPipelineMetrics({ pipeline: key }),
      ).toMatchObject({
        runs: { ...counts, failureRate: 0.25 },
        violations,
        versions: [
          {
            violations,
            steps: [
              { nodeId: 'rules', measure: { ...counts, failed: 0n } },
              { measure: { failed: 1n, rejected: 0n } },
            ],
          },
        ],
      }),
    );
  });
});

test('a search pages through many runs that meet only one of its tests', async () => {
  const tenant = await Tenant.create(stack);
  const { trigger } = await tenant.save(chain(nodes.set('a', 1)), {
    index: { two: 'two', three: 'three' },
  });
  const numbers = Array.from({ length: 60 }, (_, n) => n);
  let last;
  for (const n of numbers) {
    last = await tenant.gate(trigger, { two: n % 2, three: n % 3 }, { correlationId: `${n}` });
  }
  await tenant.recorded(last.body.id);
  const seen = [];
  let pageToken = '';
  do {
    const page = await tenant
      .client(RunService)
      .listRuns({ where: ['two=0', 'three<1'], pageSize: 3, pageToken });
    seen.push(...page.runs.map(({ correlationId }) => Number(correlationId)));
    pageToken = page.nextPageToken;
  } while (pageToken);
  expect(seen).toEqual(numbers.filter((n) => n % 6 === 0).toReversed());
});
