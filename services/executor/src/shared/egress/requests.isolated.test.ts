import net from 'node:net';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { Code } from '@connectrpc/connect';
import {
  ConnectionService,
  GateService,
  OrganizationService,
  SecretService,
  VariableService,
} from '@penstock/api';
import {
  chain,
  eventually,
  nodes,
  Stack,
  startFakeErp,
  startFakeServer,
  Tenant,
  useParts,
} from '@penstock/test-harness';

const keep = useParts();
const SECRET = 'p@ss "wörd"/+1';
const MIB = 1024 * 1024;
const COMPRESSED = {
  '/gzip': ['gzip', gzipSync('{"a":1}')],
  '/br': ['br', brotliCompressSync('{"a":1}')],
  '/bomb': ['gzip', gzipSync(Buffer.alloc(4 * MIB + 1))],
  '/corrupt': ['gzip', Buffer.from('{"a":1}')],
};

let partner;
let unlisted;
let erp;
let stack;
let tenant;

function answer({ url, headers, body }, response) {
  if (url === '/moved') return { status: 302, headers: { location: unlisted.url } };
  if (url === '/huge') return { body: 'x'.repeat(4 * MIB + 1) };
  if (url === '/deep') return { body: '['.repeat(129) + ']'.repeat(129) };
  if (url === '/text') return { body: '007' };
  if (url === '/raw') return { body, headers: { 'content-type': 'application/json' } };
  if (url.startsWith('/latin1')) {
    const type = decodeURIComponent(url.split('?')[1]);
    return { body: Buffer.from('{"city":"São"}', 'latin1'), headers: { 'content-type': type } };
  }
  if (url === '/refuses') {
    const page = Buffer.from('Não há', 'latin1');
    return { status: 404, body: page, headers: { 'content-type': 'text/html' } };
  }
  if (url in COMPRESSED) {
    const [encoding, bytes] = COMPRESSED[url];
    return { body: bytes, headers: { 'content-encoding': encoding } };
  }
  if (url === '/stalls') return void response.writeHead(200).write('{');
  return { status: url.startsWith('/fails') ? 500 : 200, body: { url, headers, body } };
}

beforeAll(async () => {
  partner = keep(await startFakeServer(answer));
  unlisted = keep(await startFakeServer());
  erp = keep(await startFakeErp({ id: 'penstock:1', secret: SECRET }));
  const env = { PENSTOCK_EGRESS_ALLOW: `${partner.host},${erp.host}`, PENSTOCK_LOG_LEVEL: 'debug' };
  stack = await keep(new Stack({ env })).start();
});

beforeEach(async () => {
  tenant = await Tenant.create(stack);
  partner.received.length = 0;
  await tenant
    .client(SecretService)
    .setSecret({ name: 'KEY', value: SECRET, hosts: [partner.host, erp.host] });
});

const send = (url, config, input) => tenant.run(chain(nodes.request(url, config)), input);

const connect = (baseUrl, scheme, value = {}) =>
  tenant.client(ConnectionService).createConnection({
    connection: {
      name: 'partner',
      baseUrl,
      auth: { secret: 'KEY', scheme: { case: scheme, value } },
    },
  });

describe('the egress guard', () => {
  test.each(['127.0.0.1', 'localhost', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]'])(
    'refuses a port that is not listed, at %s',
    async (host) => {
      const run = await send(`http://${host}:${unlisted.port}/`);
      expect(run).toMatchObject({ status: 'FAILED', errorClass: 'egress_denied' });
      expect(unlisted.received).toEqual([]);
    },
  );

  test('judges a name by the address that it leads to', async () => {
    expect((await send(`http://localhost:${partner.port}/`)).status).toBe('SUCCEEDED');
    expect(partner.received[0].headers.host).toBe(`localhost:${partner.port}`);
  });

  test('follows no redirect', async () => {
    expect((await send(`${partner.url}/moved`)).reasons).toEqual([
      expect.stringContaining('answered 302'),
    ]);
    expect(unlisted.received).toEqual([]);
  });

  test("an organization's list narrows the operator's, and cannot widen it", async () => {
    await tenant
      .client(OrganizationService)
      .updateOrganization({ organization: { egressHosts: [unlisted.host] } });
    expect((await send(partner.url)).reasons).toEqual([
      expect.stringContaining("organization's egress list"),
    ]);
    expect((await send(unlisted.url)).reasons).toEqual([
      expect.stringContaining('PENSTOCK_EGRESS_ALLOW'),
    ]);
    expect([...partner.received, ...unlisted.received]).toEqual([]);
  });

  test('a proxy is asked for the checked address, and for no other', async () => {
    const proxy = keep(await startFakeServer());
    const tunnels = [];
    proxy.server.on('connect', ({ url, headers }, socket) => {
      tunnels.push([url, headers['proxy-authorization']]);
      const onward = net.connect(partner.port, '127.0.0.1', () =>
        socket.write('HTTP/1.1 200 OK\r\n\r\n'),
      );
      socket
        .on('error', () => {})
        .pipe(onward)
        .on('error', () => {})
        .pipe(socket);
    });
    const env = {
      PENSTOCK_EGRESS_ALLOW: partner.host,
      PENSTOCK_EGRESS_PROXY: `http://me:pw@${proxy.host}`,
    };
    tenant = await Tenant.create(await keep(new Stack({ env })).start());

    expect((await send(`http://localhost:${partner.port}/`)).status).toBe('SUCCEEDED');
    expect((await send(unlisted.url)).errorClass).toBe('egress_denied');
    expect(tunnels).toEqual([[partner.host, `Basic ${btoa('me:pw')}`]]);
  });
});

describe('an exchange', () => {
  test('carries a payload there and back unchanged', async () => {
    const payload = '{"id":1234567890123456789,"note":"a\\u0000\\ud800 日本","__proto__":{"x":1}}';
    const { trigger } = await tenant.save(
      chain(nodes.request(`${partner.url}/raw`, { method: 'POST', body: '{{order}}' })),
    );
    const { text } = await tenant.rest(
      `POST /api/triggers/${trigger}`,
      `{"input":{"order":${payload}}}`,
    );
    expect(partner.received[0].body).toBe(payload);
    expect(text).toContain(`"body":${payload}`);
  });

  test('sends a header as UTF-8, and keeps plain text as text', async () => {
    await tenant.client(VariableService).setVariable({ name: 'BASE', value: partner.url });
    const run = await send(
      '{{vars.BASE}}/text',
      { headers: { 'x-city': '{{city}}' } },
      { city: '東京' },
    );
    expect(run.output.reply).toMatchObject({
      status: 200,
      body: '007',
      headers: { 'content-type': 'text/plain' },
    });
    expect(Buffer.from(partner.received[0].headers['x-city'], 'latin1').toString()).toBe('東京');
  });

  test.each([
    ['/huge', {}, 'larger than the limit of 4 MiB'],
    ['/deep', {}, 'deeper than the limit of 128 levels'],
    ['/stalls', { timeoutMs: 300 }, 'timed out after 300 ms'],
    ['/latin1?application/json', {}, 'answered 200 with a body that is not utf-8 text'],
    ['/bomb', {}, 'larger than the limit of 4 MiB'],
    ['/corrupt', {}, 'not compressed as it says'],
    ['/fails', {}, 'answered 500'],
  ])('%s fails the step, and a gate does not retry', async (path, config, reason) => {
    const run = await tenant.run(
      chain({ ...nodes.request(partner.url + path, config), retry: { maxAttempts: 3 } }),
    );
    expect(run).toMatchObject({ errorClass: 'http', reasons: [expect.stringContaining(reason)] });
    expect(partner.received).toHaveLength(1);
  });

  test('reads a reply in the charset that it declares, and passes over one that is no text', async () => {
    const bodyAs = async (type) => (await send(`${partner.url}/latin1?${type}`)).output.reply.body;
    expect(await bodyAs('application/json;charset=ISO-8859-1')).toEqual({ city: 'São' });
    expect(await bodyAs('application/pdf')).toBeNull();
  });

  test('saves a refusal whose body cannot be read', async () => {
    const run = await tenant.run(
      chain({ ...nodes.request(`${partner.url}/refuses`), onError: 'continue' }),
    );
    expect(run.output.reply).toMatchObject({ status: 404, body: null });
  });

  test.each(['/gzip', '/br'])('reads a reply that is compressed, at %s', async (path) => {
    expect((await send(partner.url + path)).output.reply.body).toEqual({ a: 1 });
  });

  test("ends at the caller's deadline, and the run is recorded as cancelled", async () => {
    const stalls = {
      ...nodes.request(`${partner.url}/stalls`, { timeoutMs: 30_000 }),
      onError: 'continue',
    };
    const { id, trigger } = await tenant.save(
      chain(stalls, nodes.request(partner.url, {}, 'never')),
    );
    const calling = tenant
      .client(GateService)
      .runGate({ trigger, inputJson: '{}' }, { timeoutMs: 2000 });
    await expect(calling).rejects.toMatchObject({ code: Code.DeadlineExceeded });

    await eventually(async () => {
      const { executions } = (await tenant.rest(`GET /api/pipelines/${id}/executions`)).body;
      expect(executions).toMatchObject([{ status: 'CANCELLED', steps: [{ nodeId: 'call' }] }]);
    });
    expect(partner.received.map(({ url }) => url)).toEqual(['/stalls']);
  });
});

describe('a secret', () => {
  test('is sent, and its echo is in no reply, history or log', async () => {
    const config = {
      method: 'POST',
      body: { key: '{{secrets.KEY}}' },
      headers: { 'x-key': '{{secrets.KEY}}' },
    };
    const run = await send(`${partner.url}/fails?key={{secrets.KEY}}`, config);
    expect(JSON.parse(partner.received[0].body)).toEqual({ key: SECRET });
    expect(run.steps[0].output.body).toMatchObject({
      url: '/fails?key=[redacted]',
      headers: { 'x-key': '[redacted]' },
      body: '{"key":"[redacted]"}',
    });
    const everything = JSON.stringify(run) + (await tenant.recorded(run.id)).text + stack.output;
    expect(everything).toContain(`"trace_id":"${run.traceId}"`);
    expect(everything).not.toMatch(/p(?:@|%40)ss/);
  });

  test('goes only to its own hosts, as last set', async () => {
    const { trigger } = await tenant.save(
      chain(nodes.request(`${partner.url}/?key={{secrets.KEY}}`)),
    );
    expect((await tenant.gate(trigger, {})).status).toBe(200);
    await tenant
      .client(SecretService)
      .setSecret({ name: 'KEY', value: 'other', hosts: ['erp.example'] });
    await eventually(async () =>
      expect((await tenant.gate(trigger, {})).body.errorClass).toBe('egress_denied'),
    );
    expect(partner.received.map(({ url }) => url)).not.toContain('/?key=other');
  });

  test('that is missing fails the step', async () => {
    expect((await send(`${partner.url}/{{secrets.NONE}}`)).errorClass).toBe('missing_value');
  });
});

describe('a connection', () => {
  const utf8 = (header) => Buffer.from(header, 'latin1').toString();

  test.each([
    [
      'basic',
      { username: 'me' },
      'authorization',
      `Basic ${Buffer.from(`me:${SECRET}`).toString('base64')}`,
    ],
    ['bearer', {}, 'authorization', `Bearer ${SECRET}`],
    ['header', { name: 'X-Api-Key' }, 'x-api-key', SECRET],
  ])('authenticates by %s', async (scheme, settings, header, value) => {
    await connect(`${partner.url}/v1/`, scheme, settings);
    const run = await send('orders/{{id}}', { connection: 'partner' }, { id: 7 });
    expect(partner.received[0].url).toBe('/v1/orders/7');
    expect(utf8(partner.received[0].headers[header])).toBe(value);
    expect(run.output.reply.body.headers[header]).toMatch(/^(?:\w+ )?\[redacted\]$/);
  });

  test('takes its credentials nowhere outside its base', async () => {
    await connect(`${partner.url}/v1`, 'bearer');
    for (const url of [erp.url, `${partner.url}/v10`]) {
      expect((await send(url, { connection: 'partner' })).errorClass).toBe('egress_denied');
    }
    expect(partner.received).toEqual([]);
  });

  test.each([false, true])(
    'shares one OAuth2 token, and renews it once on a 401',
    async (credentialsInBody) => {
      await connect(erp.url, 'oauth2', {
        tokenUrl: `${erp.url}/oauth/token`,
        clientId: 'penstock:1',
        credentialsInBody,
      });
      const { trigger } = await tenant.save(
        chain(nodes.request('/orders', { connection: 'partner' })),
      );
      const burst = () => Promise.all([1, 2, 3, 4].map(() => tenant.gate(trigger, {})));
      erp.issued.length = 0;

      const answers = await burst();
      expect(erp.issued).toHaveLength(1);
      erp.revokeTokens();
      answers.push(...(await burst()));
      expect(erp.issued).toHaveLength(2);
      expect(answers.map(({ body }) => body.output.reply.body)).toEqual(
        answers.map(() => ({ accepted: '[redacted]' })),
      );
    },
  );

  test('names the cause when it gets no token', async () => {
    await connect(erp.url, 'oauth2', { tokenUrl: `${erp.url}/oauth/token`, clientId: 'stranger' });
    expect((await send('/orders', { connection: 'partner' })).reasons).toEqual([
      `The token endpoint at ${erp.host} answered 401 (invalid_client)`,
    ]);
  });
});
