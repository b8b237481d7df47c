import { VariableService } from '@penstock/api';
import { checkDefinition } from '@penstock/graph';
import { parseJson, printJson } from '@penstock/json';
import { random, SEEDED, Tenant, usePartner } from '@penstock/test-harness';
import fc from 'fast-check';

const isAccepted = (graph) => checkDefinition(parseJson(printJson(graph))).violations.length === 0;

/** Two runs differ in their ids and times by right, so the graphs read something else. */
const adapted = (graph, url) =>
  parseJson(
    printJson(graph)
      .replaceAll(/\$run\.id|\$now/g, 'b.c')
      .replaceAll('"type":"http-request"', '$&,"retry":{"initialMs":1}')
      .replaceAll('https://erp.example', url),
  );

const gist = ({ status, errorClass, reasons, output, statusEntries, emittedEvents, steps }) => ({
  status,
  errorClass,
  reasons,
  output: printJson(output),
  statusEntries,
  emittedEvents: printJson(emittedEvents),
  path: steps.map((step) =>
    printJson([step.within, step.nodeId, step.status, step.branch, step.output, step.logs]),
  ),
});

// A request that fails once hands an eager run over, so runs come to Restate after every kind of step.
describe.each([
  ['with a replay at every step', { PENSTOCK_SUSPEND_AFTER_MS: '0' }, () => false],
  ['eagerly, until a request is tried again', {}, (text) => text.length % 3 === 0],
])('%s', (_, env, failsOnce) => {
  const { stack, partner } = usePartner({ env: { ...env, PENSTOCK_MAX_STEPS: '60' } });

  test('a gate and a durable run agree on any graph', async () => {
    const keys = new Set();
    const statusOf = ({ url, body, headers: { 'idempotency-key': key } }) => {
      const isFirstAttempt = key && !keys.has(key);
      keys.add(key);
      if (isFirstAttempt && failsOnce(url + body)) return 503;
      return (url + body).length % 4 === 0 ? 404 : 200;
    };
    const route = partner.route((request) => ({
      status: statusOf(request),
      headers: { date: 'Mon, 01 Mar 2027 12:00:00 GMT' },
      body: { sent: request.body.length },
    }));
    const tenant = await Tenant.create(stack);
    await tenant.client(VariableService).setVariable({ name: 'V', value: `${route.url}/v1/` });

    let requests = 0;
    async function expectAgreement([graph, input]) {
      const definition = adapted(graph, route.url);
      const { key, trigger } = await tenant.save(definition);
      const gate = (await tenant.gate(trigger, input)).body;
      const durable = await tenant.ended(await tenant.start(key, input));
      requests += durable.steps.filter(({ attempts }) => attempts.length > 0).length;
      // Which of several elements or branches meets the step limit depends on how they interleave.
      const isRace =
        gate.errorClass === 'step_budget' &&
        /"concurrency":3|"type":"parallel"/.test(printJson(definition));
      expect(isRace ? durable.errorClass : gist(durable)).toEqual(
        isRace ? gate.errorClass : gist(gate),
      );
    }

    // Ten at a time, since each waits for history.
    const cases = fc.array(fc.tuple(random.definition.filter(isAccepted), random.data), {
      minLength: 10,
      maxLength: 10,
    });
    const property = fc.asyncProperty(cases, async (some) => {
      await Promise.all(some.map(expectAgreement));
    });
    await fc.assert(property, { ...SEEDED, numRuns: 30, endOnFailure: true });
    expect(requests).toBeGreaterThan(50);
    expect(stack.output).not.toContain('"level":"error"');
  });
});
