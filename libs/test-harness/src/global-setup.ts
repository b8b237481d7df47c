import type { TestProject } from 'vitest/node';
import { startFakeIssuer } from './fakes/issuer';
import { Stack } from './stack';

/**
 * Starts the stack that a suite's tests share, and gives the function that stops it. The suite
 * `replay` gets a stricter one: each service has a process of its own, as in a cluster, and Restate
 * suspends and replays a run at every step.
 */
export async function setup(project: TestProject): Promise<() => Promise<void>> {
  const issuer = await startFakeIssuer();
  const forcesReplay = project.name === 'replay';
  const env = {
    ...issuer.env,
    PENSTOCK_EGRESS_ALLOW: '127.0.0.1',
    PENSTOCK_GITHUB_POLL_INTERVAL: '1s',
    ...(forcesReplay && { PENSTOCK_SUSPEND_AFTER_MS: '0' }),
  };
  const stack = await new Stack({ split: forcesReplay, examples: true, env }).start();
  project.provide('sharedStack', {
    home: stack.folder,
    dev: stack.dev,
    env,
    signing: issuer.signing,
  });
  return async () => {
    await stack.close();
    await issuer.close();
  };
}
