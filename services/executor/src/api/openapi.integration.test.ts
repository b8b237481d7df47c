import { chain, nodes, Tenant, useStack } from '@penstock/test-harness';
import { Ajv2020 } from 'ajv/dist/2020.js';

const stack = useStack();

test('each route of the OpenAPI document takes and answers what it describes', async () => {
  const document = await (await fetch(`${stack.dev.url}/api/openapi.json`)).json();
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  const faultsOf = ({ content }, value) => {
    const fits = ajv.compile({
      ...content['application/json'].schema,
      components: document.components,
    });
    return fits(value) ? [] : fits.errors;
  };

  const tenant = await Tenant.create(stack);
  const called = new Set();
  async function call(route, parameter, status, body, headers) {
    const [method, path] = route.split(' ');
    const { requestBody, responses } = document.paths[path][method.toLowerCase()];
    const answer = await tenant.rest(route.replace(/\{.+\}/, parameter), body, headers);
    expect(answer.status).toBe(status);
    expect(requestBody ? faultsOf(requestBody, body) : []).toEqual([]);
    expect(answer.text ? faultsOf(responses[status], answer.body) : []).toEqual([]);
    called.add(route);
    return answer.body;
  }

  const loop = {
    id: 'loop',
    type: 'for-each',
    config: { items: 'items', as: 'item', definition: chain(nodes.atLeast(5)) },
  };
  await call('POST /api/pipelines', '', 201, { key: 'a', trigger: 't', definition: chain(loop) });
  await call('PATCH /api/pipelines/{id}', 'a', 200, { name: 'A' });
  await call('GET /api/pipelines', '', 200);
  await call('GET /api/pipelines/{id}', 'a', 200);
  await call('POST /api/pipelines/{id}/test', 'a', 200, { input: {}, mocks: {} });
  await call('POST /api/triggers/{trigger}', 'none', 200, { input: {} });
  const subject = { type: 'order', id: '1' };
  const run = await call('POST /api/triggers/{trigger}', 't', 422, {
    input: { items: [1] },
    subject,
  });
  await tenant.recorded(run.id);
  await call('GET /api/runs/{id}', run.id, 200);
  await call('GET /api/pipelines/{id}/executions', 'a', 200);
  await call('POST /api/pipelines/{id}/backtest', 'a', 200, {
    definition: chain(nodes.status('Done')),
  });

  await call('POST /api/measures', '', 202, { name: 'paid', value: 10, subject });
  const candidate = { definition: chain(nodes.status('Next')) };
  await call('PUT /api/pipelines/{id}/candidate', 'a', 200, candidate);
  await call('GET /api/pipelines/{id}/candidate', 'a', 200);
  await call('DELETE /api/pipelines/{id}/candidate', 'a', 204);
  await call('PUT /api/pipelines/{id}/candidate', 'a', 200, { ...candidate, percent: 10 });
  await call('POST /api/pipelines/{id}/candidate/promote', 'a', 200);

  const durable = await tenant.listen(chain(nodes.wait(1), nodes.status('Done')), {
    concurrency: { limit: 1 },
  });
  const event = await call('POST /api/events', '', 202, {
    type: durable.type,
    payload: {},
    subject,
  });
  const { id } = await tenant.ended(await tenant.runOfEvent(event.id));
  await call('GET /api/runs/{id}', id, 200);
  await call('GET /api/pipelines/{id}', durable.key, 200);
  await call('GET /api/subjects/{type}/{id}', 'order/1', 200);
  const hook = await call('POST /api/webhooks', '', 201, { key: 'h', scheme: 'token' });
  await call('POST /api/hooks/{id}', hook.id, 202, {}, { authorization: `Bearer ${hook.secret}` });
  await call('DELETE /api/pipelines/{id}', 'a', 204);
  await call('GET /api/pipelines/{id}', 'a', 404);

  const described = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
  );
  expect(called).toEqual(new Set(described));
});
