import { basename } from 'node:path';
import { gzipSync } from 'node:zlib';
import { ConnectionService } from '@penstock/api';
import { chain, nodes, Tenant, usePartner } from '@penstock/test-harness';

const { stack, partner } = usePartner();

const latin1 = (text) => Buffer.from(text, 'latin1');
const typed = (type, body) => ({ headers: { 'content-type': type }, body });
const FORM = 'application/x-www-form-urlencoded';

test.concurrent('100 Continue and then 201 is one POST, and a success', async () => {
  const tenant = await Tenant.create(stack);
  const erp = partner.route((_, _call, response) => {
    response.writeContinue();
    return { status: 201, body: { id: 7 } };
  });
  const run = await tenant.runDurably(chain(nodes.request(erp.url, { method: 'POST' })));
  expect(run.output.reply).toMatchObject({ status: 201, body: { id: 7 } });
  expect(erp.received).toHaveLength(1);
});

test.concurrent('a body that nothing reads cannot fail a step', async () => {
  const tenant = await Tenant.create(stack);
  const answers = {
    '/undecodable': () => typed('text/plain', latin1('Não')),
    '/corrupt': () => ({ headers: { 'content-encoding': 'gzip' }, body: 'plain' }),
    '/huge': () => ({ body: 'x'.repeat(4 * 1024 * 1024 + 1) }),
    '/deep': () => ({ body: '['.repeat(129) + ']'.repeat(129) }),
    '/cut-off': (response) => void response.writeHead(200).write('{', () => response.destroy()),
    '/endless': (response) => void response.writeHead(200).write('{'),
  };
  const erp = partner.route(({ url }, _, response) => answers[`/${basename(url)}`](response));
  const posts = Object.keys(answers).map((path) =>
    nodes.request(
      erp.url + path,
      { method: 'POST', saveAs: undefined, timeoutMs: path === '/endless' ? 1500 : undefined },
      path,
    ),
  );
  const run = await tenant.runDurably(chain(...posts));
  expect(run.status).toBe('SUCCEEDED');
  expect(run.steps.map(({ output }) => output.body)).toEqual(posts.map(() => null));
  expect(erp.received.map(({ url }) => `/${basename(url)}`)).toEqual(Object.keys(answers));
});

test.concurrent.each([
  ['windows-1252', typed('text/plain; charset=windows-1252', latin1('5 \x80 \x93x\x94'))],
  ['iso-8859-1', typed('text/html;charset="ISO-8859-1"', latin1('5 \x80 \x93x\x94'))],
  ['UTF-16 with its mark', typed('text/plain', Buffer.from('\ufeff5 € “x”', 'utf16le'))],
  ['x-gzip', { headers: { 'content-encoding': 'x-gzip' }, body: gzipSync('5 € “x”') }],
])('a reply in %s is its text', async (_, reply) => {
  const tenant = await Tenant.create(stack);
  const run = await tenant.run(chain(nodes.request(partner.route(() => reply).url)));
  expect(run).toMatchObject({ output: { reply: { body: '5 € “x”' } } });
});

test.concurrent("a REST call's body is read in its charset", async () => {
  const tenant = await Tenant.create(stack);
  const { trigger } = await tenant.save(chain(nodes.set('seen', true)));
  const { body } = await tenant.rest(
    `POST /api/triggers/${trigger}`,
    latin1('{"input":{"a":"\x80"}}'),
    {
      'content-type': 'application/json; charset=windows-1252',
    },
  );
  expect(body.output).toEqual({ a: '€', seen: true });
});

test.concurrent.each([
  ['application/json; charset=windows-1252', { a: '{{text}}' }, 'é €', '{"a":"\xe9 \x80"}'],
  ['text/xml; charset=iso-8859-1', '<a>{{text}}</a>', 'é&', '<a>\xe9&amp;</a>'],
  [`${FORM}; charset=ISO-8859-1`, { a: '{{text}}' }, 'é &', 'a=%E9+%26'],
  ['text/plain; charset=Shift_JIS', '{{text}}', '日本', '\x93\xfa\x96\x7b'],
  ['text/plain; charset=iso-8859-1', '{{text}}', '€', undefined],
  ['text/plain; charset=us-ascii', '{{text}}', 'é', undefined],
])('under %s, %j with %j is sent as %j', async (type, body, text, sent) => {
  const tenant = await Tenant.create(stack);
  const { url, received } = partner.route();
  const config = { method: 'POST', ...typed(type, body) };
  const run = await tenant.run(chain(nodes.request(url, config)), { text });
  expect([run.errorClass, received[0]?.bytes.toString('latin1')]).toEqual([
    sent ? null : 'invalid_value',
    sent,
  ]);
});

test.concurrent('two cookies are a list, which a backtest and a mock keep', async () => {
  const tenant = await Tenant.create(stack);
  const cookies = ['a=1; Expires=Wed, 21 Oct 2037 07:28:00 GMT', 'b=2'];
  const { url } = partner.route(() => ({ headers: { 'set-cookie': cookies } }));
  const definition = chain(nodes.request(url));
  const { id, trigger } = await tenant.save(definition);
  const { body: run } = await tenant.gate(trigger, {});
  expect(run.output.reply.headers['set-cookie']).toEqual(cookies);

  const mocks = { call: run.output.reply };
  const tested = await tenant.rest(`POST /api/pipelines/${id}/test`, { input: {}, mocks });
  expect(tested.body.output).toEqual(run.output);
  await tenant.recorded(run.id);
  const backtest = await tenant.rest(`POST /api/pipelines/${id}/backtest`, { definition });
  expect(backtest.body).toMatchObject({ total: 1, changed: 0, undecided: 0 });
});

test.concurrent("a link is followed only below its connection's base URL", async () => {
  const tenant = await Tenant.create(stack);
  const { url: base, received } = partner.route();
  const other = partner.route();
  const { pathname } = new URL(base);
  await tenant
    .client(ConnectionService)
    .createConnection({ connection: { name: 'erp', baseUrl: `${base}/v2` } });
  const { trigger } = await tenant.save(chain(nodes.request('{{next}}', { connection: 'erp' })));
  const follow = async (next) => (await tenant.gate(trigger, { next })).body.errorClass;

  const page = 'orders?after=a%2Fb&size=2';
  for (const next of [`${base}/v2/${page}`, `${pathname}/v2/${page}`, page]) {
    expect(await follow(next)).toBeNull();
  }
  const outside = [
    other.url,
    other.url.slice('http:'.length),
    `${base}/v20`,
    `${base}/v2/../v1`,
    '/orders',
  ];
  for (const next of outside) expect(await follow(next)).toBe('egress_denied');
  expect(received.map(({ url }) => url)).toEqual(Array(3).fill(`${pathname}/v2/${page}`));
  expect(other.received).toEqual([]);
});
