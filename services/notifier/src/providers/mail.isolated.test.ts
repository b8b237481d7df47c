import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  eventually,
  Office,
  runCli,
  scratchFolder,
  Stack,
  startFakeServer,
  startMailServer,
  Tenant,
  useParts,
  writeCertificate,
} from '@penstock/test-harness';

const USER = 'robot@example.com';
const keep = useParts();
const folder = scratchFolder();
afterAll(() => rmSync(folder, { recursive: true }));

const servers = {};
const granted = [];
let stack;
let tokenEndpoint;

/** Only the latest token is good. */
const accepts = ({ method, username, secret }) =>
  username === USER && secret === (method === 'XOAUTH2' ? granted.at(-1) : 'a password');

beforeAll(async () => {
  const cert = await writeCertificate(folder, ['localhost']);
  const key = readFileSync(join(folder, 'tls.key'), 'utf8');
  servers.smtp = keep(await startMailServer({ tls: { key, cert, secure: false }, accepts }));
  servers.smtps = keep(await startMailServer({ tls: { key, cert, secure: true }, accepts }));
  tokenEndpoint = keep(
    await startFakeServer(({ body }) => {
      const form = Object.fromEntries(new URLSearchParams(body));
      const isGranted =
        form.grant_type === 'refresh_token' ? form.refresh_token === 'a refresh token' : form.scope;
      if (!isGranted || form.client_secret !== 'a client secret') {
        return { status: 400, body: { error: 'invalid_grant' } };
      }
      granted.push(`token-${granted.length}`);
      return { body: { access_token: granted.at(-1), expires_in: 3599 } };
    }),
  );
  const env = {
    NODE_EXTRA_CA_CERTS: join(folder, 'tls.crt'),
    PENSTOCK_EGRESS_ALLOW: '127.0.0.1,::1',
  };
  stack = await keep(new Stack({ env })).start();
});

function fileWith(text) {
  const path = join(folder, text.replaceAll(' ', '-'));
  writeFileSync(path, `${text}\n`);
  return path;
}

async function setUp(scheme, secret, more = [], host = 'localhost') {
  const office = new Office({}, await Tenant.create(stack));
  const url = `${scheme}://${encodeURIComponent(USER)}@${servers[scheme].host.replace('127.0.0.1', host)}`;
  const args = ['--kind', 'email', '--url', url, '--from', USER, '--secret-file', fileWith(secret)];
  const env = { PENSTOCK_URL: stack.dev.url, PENSTOCK_API_KEY: office.tenant.apiKey };
  const { stderr } = await runCli(['channel', 'set', 'mail', ...args, ...more], { env });
  async function expectDelivery() {
    const to = `${Office.newId()}@example.com`;
    await office.send({ text: 'Hello', surface: { kind: 'email', to } });
    await eventually(() => expect(servers[scheme].to(to)).toHaveLength(1));
  }
  return { office, stderr, expectDelivery };
}

const oauth = (...more) => ['--token-url', tokenEndpoint.url, '--client-id', 'penstock', ...more];

test.each(['smtp', 'smtps'])(
  'a password is sent over %s, and only to the name in the certificate',
  async (scheme) => {
    await (await setUp(scheme, 'a password')).expectDelivery();
    expect((await setUp(scheme, 'another')).stderr).toContain('535');
    expect((await setUp(scheme, 'a password', [], '127.0.0.1')).stderr).toContain('altnames');
  },
);

test('a client signs in as itself, keeps its token, and gets another once that is refused', async () => {
  const { expectDelivery } = await setUp(
    'smtp',
    'a client secret',
    oauth('--scope', 'mail/.default'),
  );
  await expectDelivery();
  expect(granted).toHaveLength(1);
  granted.push('revoked');
  await expectDelivery();
  expect(granted).toHaveLength(3);
});

test("a user's refresh token is used, and is sent to no other endpoint", async () => {
  const given = (token) =>
    setUp('smtps', 'a client secret', oauth('--refresh-token-file', fileWith(token)));
  expect((await given('a stale one')).stderr).toContain(
    'The token endpoint answered 400 (invalid_grant)',
  );
  const { office, expectDelivery } = await given('a refresh token');
  await expectDelivery();

  const channel = {
    name: 'mail',
    oauth: { tokenUrl: `${tokenEndpoint.url}/other`, clientId: 'a' },
  };
  await expect(
    office.channels.setChannel({ channel, updateMask: { paths: ['oauth'] } }),
  ).rejects.toThrow('needs the secret again');
});
