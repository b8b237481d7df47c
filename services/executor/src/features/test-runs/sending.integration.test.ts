import { TestService } from '@penstock/api';
import { chain, nodes, runCli, Tenant, usePartner } from '@penstock/test-harness';

const { stack, partner } = usePartner();

async function saved(definition) {
  const tenant = await Tenant.create(stack);
  const { id, key } = await tenant.save(definition);
  const attempt = async (body) =>
    (await tenant.rest(`POST /api/pipelines/${id}/test`, { input: { items: [1] }, ...body })).body;
  return { tenant, key, attempt };
}

test.concurrent('a test sends only GET, HEAD and OPTIONS, unless it has send: true', async () => {
  const { url, received } = partner.route();
  const methods = ['GET', 'HEAD', 'OPTIONS', 'POST', 'PUT', 'PATCH', 'DELETE'];
  const { attempt } = await saved(
    chain(
      ...methods.map((method) => ({
        ...nodes.request(url, { method }, method),
        onError: 'continue',
      })),
    ),
  );

  const { steps } = await attempt({});
  expect(received.splice(0).map(({ method }) => method)).toEqual(methods.slice(0, 3));
  expect(steps.filter(({ error }) => error).map(({ nodeId }) => nodeId)).toEqual(methods.slice(3));
  await attempt({ send: true, mocks: { PUT: { status: 200 } } });
  expect(received.map(({ method }) => method)).toEqual(methods.filter((each) => each !== 'PUT'));
});

test.concurrent(
  'over RPC and from the command, a POST is not_sent until it is asked for',
  async () => {
    const { url, received } = partner.route();
    const { tenant, key } = await saved(chain(nodes.post(url)));
    const { run } = await tenant
      .client(TestService)
      .testPipeline({ pipeline: key, inputJson: '{}' });
    expect(run).toMatchObject({
      errorClass: 'not_sent',
      reasons: [expect.stringContaining('--send')],
    });
    expect(received).toEqual([]);

    const env = { PENSTOCK_URL: stack.dev.url, PENSTOCK_API_KEY: tenant.apiKey };
    expect((await runCli(['pipeline', 'test', key, '--send'], { env })).code).toBe(0);
    expect(received).toHaveLength(1);
  },
);

test.concurrent('two requests with one id each have their own mock', async () => {
  const [outer, inner] = [partner.route(), partner.route()];
  const { attempt } = await saved(
    chain(nodes.post(outer.url), nodes.forEach(chain(nodes.post(inner.url)))),
  );
  const statusesWith = async (mocks) =>
    (await attempt({ mocks, send: true })).steps.flatMap(({ type, output }) =>
      type === 'http-request' ? output.status : [],
    );

  expect(await statusesWith({ post: { status: 201 }, 'each/post': { status: 202 } })).toEqual([
    201, 202,
  ]);
  expect(await statusesWith({ post: { status: 201 } })).toEqual([201, 200]);
  expect([outer.received.length, inner.received.length]).toEqual([0, 1]);
});
