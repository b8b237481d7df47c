import { SessionService } from '@penstock/api';
import { Tenant, usePeople } from '@penstock/test-harness';

// The issuer is taken down here, so the stack has one of its own.
const world = usePeople({ split: true });

test("an issuer's answer counts once, and only for the browser that asked", async () => {
  const sessions = new Tenant(world.stack, {}, '').client(SessionService);
  world.issuer.state.signedIn = 'someone@example.com';
  const [mine, theirs] = [await sessions.beginSignIn({}), await sessions.beginSignIn({})];
  const query = new URL((await fetch(mine.url, { redirect: 'manual' })).headers.get('location'))
    .search;

  await expect(sessions.completeSignIn({ query, proof: theirs.proof })).rejects.toThrow(
    /unauthenticated.*state/,
  );
  const { signIn } = await sessions.completeSignIn({ query, proof: mine.proof });
  await expect(sessions.completeSignIn({ query, proof: mine.proof })).rejects.toThrow(
    /unauthenticated.*invalid_grant/,
  );

  world.issuer.state.isDown = true;
  await expect(sessions.renewSignIn({ refreshToken: signIn.refreshToken })).rejects.toThrow(
    '[unavailable]',
  );
  world.issuer.state.isDown = false;
  expect((await sessions.renewSignIn({ refreshToken: signIn.refreshToken })).signIn.token).toMatch(
    /^ey/,
  );
});
