import assert from 'node:assert/strict';
import { afterAll, afterEach, beforeAll } from 'vitest';
import type { BaseStack } from './base-stack';
import { startFakeIssuer, tokenSigner } from './fakes/issuer';
import { startMailServer } from './fakes/mail';
import { Partner } from './fakes/partner';
import { FakeSlack } from './fakes/slack';
import { FakeTelegram } from './fakes/telegram';
import { useStack } from './hooks';
import { describeSharedStack } from './shared-stack';
import type { StackOptions } from './stack';

/** Every third party that people are reached through. All are there once the tests begin. */
interface ThirdParties {
  telegram: FakeTelegram;
  slack: FakeSlack;
  partner: Partner;
  mail: Awaited<ReturnType<typeof startMailServer>>;
  issuer: Awaited<ReturnType<typeof startFakeIssuer>>;
}

export type World = ThirdParties & { stack: BaseStack };

/** Fakes of Telegram and Slack, a mail server, a partner and an issuer. */
export function useThirdParties(): ThirdParties {
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the hook fills it in
  const parties = {
    telegram: new FakeTelegram(),
    slack: new FakeSlack(),
    partner: new Partner(),
  } as ThirdParties;
  const { telegram, slack, partner } = parties;
  beforeAll(async () => {
    await Promise.all([telegram.start(), slack.start(), partner.start()]);
    [parties.mail, parties.issuer] = [await startMailServer(), await startFakeIssuer()];
  });
  // No test may break a provider's limits.
  afterEach(() =>
    assert.deepEqual(
      [telegram, slack].flatMap((fake) => fake.violations.splice(0)),
      [],
    ),
  );
  afterAll(() =>
    Promise.all(
      [telegram, slack, partner, parties.mail, parties.issuer].map((each) => each.close()),
    ),
  );
  return parties;
}

/** Those fakes, and a stack that can reach them. The options are `useStack`'s. */
export function usePeople(options?: StackOptions): World {
  const parties = useThirdParties();
  const env: Record<string, string> = {};
  beforeAll(() => {
    const { telegram, slack, partner, mail, issuer } = parties;
    const hosts = [telegram, slack, partner, mail].map(({ host }) => host);
    const allowed = [...hosts, options?.env?.PENSTOCK_EGRESS_ALLOW].filter(Boolean);
    Object.assign(env, options?.env, issuer.env, { PENSTOCK_EGRESS_ALLOW: allowed.join() });
    // The shared stack trusts only the issuer that was started with it.
    if (!options) issuer.tokenFor = tokenSigner(describeSharedStack().signing);
  });
  return Object.assign(parties, { stack: useStack(options && { ...options, env }) });
}
