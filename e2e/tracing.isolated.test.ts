import { randomBytes } from 'node:crypto';
import {
  chain,
  eventually,
  nodes,
  Stack,
  startFakeServer,
  startTraceReceiver,
  Tenant,
  useParts,
} from '@penstock/test-harness';

const keep = useParts();
const CALLER_SPAN = 'c0ffee00c0ffee00';

describe.each([true, false])('split: %s', (split) => {
  let collector;
  let partner;
  let tenant;

  beforeAll(async () => {
    collector = keep(await startTraceReceiver());
    partner = keep(await startFakeServer());
    const env = {
      ...collector.env,
      PENSTOCK_EGRESS_ALLOW: partner.host,
    };
    tenant = await Tenant.create(await keep(new Stack({ split, env })).start());
  });

  /** Runs a graph in a trace of the caller's, and gives its spans once none lacks its parent. */
  async function traced(definition, input) {
    const { trigger } = await tenant.save(definition);
    const traceId = randomBytes(16).toString('hex');
    const body = { input, subject: { type: 'order', id: '7' } };
    const headers = { traceparent: `00-${traceId}-${CALLER_SPAN}-01` };
    const { body: run } = await tenant.rest(`POST /api/triggers/${trigger}`, body, headers);
    expect(run.traceId).toBe(traceId);

    return eventually(() => {
      const spans = collector.spans.filter((span) => span.traceId === traceId);
      const named = (name) => spans.find((span) => span.name === name);
      const parentOf = ({ parentSpanId }) =>
        parentSpanId === CALLER_SPAN
          ? 'the caller'
          : spans.find(({ spanId }) => spanId === parentSpanId)?.name;
      expect(named('record event')).toBeDefined();
      expect(spans.filter((span) => !parentOf(span))).toEqual([]);
      return {
        run,
        spans,
        named,
        tree: spans.map((span) => `${parentOf(span)} > ${span.name} (${span.service})`),
      };
    });
  }

  test("the caller's trace runs through each step, the request and history", async () => {
    const request = nodes.request(`${partner.url}/{{note}}`, { method: 'POST', body: '{{note}}' });
    const loop = {
      id: 'loop',
      type: 'for-each',
      config: { items: 'items', as: 'item', definition: chain(request) },
    };
    const { run, spans, named, tree } = await traced(chain(nodes.atLeast(50), loop), {
      total: 50,
      note: 'private',
      items: [1],
    });

    const runSpan = `run ${run.pipelineKey}`;
    expect(tree.filter((line) => !line.includes('DirectoryService')).toSorted()).toEqual([
      `POST /api/triggers/:trigger > ${runSpan} (penstock-executor)`,
      `${runSpan} > record event (penstock-observability)`,
      `${runSpan} > step loop (penstock-executor)`,
      `${runSpan} > step minimum (penstock-executor)`,
      'step call > POST (penstock-executor)',
      'step loop > step call (penstock-executor)',
      'the caller > POST /api/triggers/:trigger (penstock-executor)',
    ]);
    expect(partner.received[0].headers.traceparent).toBe(
      `00-${run.traceId}-${named('POST').spanId}-01`,
    );
    expect(named('step minimum').attributes).toMatchObject({
      'penstock.organization': tenant.organization.name,
      'penstock.run.id': run.id,
      'penstock.pipeline.key': run.pipelineKey,
      'penstock.pipeline.version': 1,
      'penstock.node.id': 'minimum',
      'penstock.subject.id': '7',
    });
    expect(JSON.stringify(spans)).not.toContain('private');
  });

  test('a rejection is no error, and a breakage is', async () => {
    const errorsOf = ({ spans }) => spans.filter(({ isError }) => isError).map(({ name }) => name);
    expect(errorsOf(await traced(chain(nodes.atLeast(50)), { total: 1 }))).toEqual([]);
    const broken = await traced(chain(nodes.request(`${partner.url}/{{missing}}`)), {});
    expect(errorsOf(broken)).toEqual(['step call', `run ${broken.run.pipelineKey}`]);
  });

  test('a run that goes through the outbox stays in its trace', async () => {
    const { named } = await traced(chain(nodes.atLeast(50)), {
      total: 50,
      filler: 'x'.repeat(1_000_000),
    });
    expect(named('penstock.observability.v1.IngestService/RecordEvent').service).toBe(
      'penstock-observability',
    );
  });
});
