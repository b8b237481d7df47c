import { MemberService, SessionService } from '@penstock/api';
import { Stack, Tenant, useParts } from '@penstock/test-harness';
import { OPENID_CLIENT, startOpenIdProvider } from '@penstock/test-harness/openid-provider';

const ACCOUNTS = {
  okta: { oid: 'object-1', email: 'Approver@example.com', email_verified: true },
  unverified: { oid: 'object-2', email: 'approver@example.com', email_verified: false },
  entra: { oid: 'object-3', email: 'viewer@example.com' },
  anonymous: {},
};

const keep = useParts();
let provider;
let stack;
let members;

beforeAll(async () => {
  provider = keep(await startOpenIdProvider(ACCOUNTS));
  const env = {
    PENSTOCK_OIDC_ISSUER: provider.url,
    PENSTOCK_OIDC_AUDIENCE: OPENID_CLIENT.id,
    PENSTOCK_OIDC_CLIENT_SECRET: OPENID_CLIENT.secret,
    PENSTOCK_OIDC_SUBJECT_CLAIM: 'oid',
    PENSTOCK_OIDC_SCOPES: 'openid email offline_access',
    PENSTOCK_OIDC_EXTRA_PARAMS: 'prompt=consent&state=mine',
  };
  stack = await keep(new Stack({ env })).start();
  provider.register(`${stack.dev.url}/console/signed-in`);
  members = (await Tenant.create(stack)).client(MemberService);
  await members.createMember({ member: { email: 'approver@example.com', role: 'viewer' } });
});

const holding = (token) => new Tenant(stack, {}, token);
const sessionOf = ({ token }) => holding(token).client(SessionService).getSession({});
const actorsOf = async (signIn) => (await sessionOf(signIn)).standings.map(({ actor }) => actor);

async function signInAs(sub) {
  const sessions = holding('').client(SessionService);
  const { url, proof } = await sessions.beginSignIn({});
  return (await sessions.completeSignIn({ query: await provider.visit(url, sub), proof })).signIn;
}

test('an address that only UserInfo vouches for signs its member in, also after a renewal', async () => {
  const first = await signInAs('okta');
  const { signIn: renewed } = await holding('').client(SessionService).renewSignIn(first);
  for (const signIn of [first, renewed]) {
    expect(await actorsOf(signIn)).toEqual(['member:approver@example.com']);
    expect((await holding(signIn.token).rest('GET /api/pipelines')).status).toBe(200);
  }
});

test("Penstock's own token cannot be changed", async () => {
  const [header, claims, signature] = (await signInAs('okta')).token.split('.');
  const changed = Buffer.from(
    Buffer.from(claims, 'base64url').toString().replace('approver', 'owner'),
  );
  const token = [header, changed.toString('base64url'), signature].join('.');
  await expect(sessionOf({ token })).rejects.toThrow('[unauthenticated]');
});

test('an address that is not verified counts for nothing', async () => {
  expect(await actorsOf(await signInAs('unverified'))).toEqual([]);
});

test('a refusal shows the subject, under which its person can then be added', async () => {
  const signIn = await signInAs('entra');
  const refusal = 'your subject is "object-3", and it vouches for no address';
  expect((await sessionOf(signIn)).refusal).toContain(refusal);
  expect((await holding(signIn.token).rest('GET /api/pipelines')).body.message).toContain(refusal);

  await members.createMember({
    member: { email: 'viewer@example.com', role: 'viewer', oidcSubject: 'object-3' },
  });
  expect(await actorsOf(await signInAs('entra'))).toEqual(['member:viewer@example.com']);
});

test("a token without the subject's claim is refused by that name", async () => {
  await expect(signInAs('anonymous')).rejects.toThrow('with the claim "oid"');
});
