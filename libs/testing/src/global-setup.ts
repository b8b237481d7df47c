import type { TestProject } from 'vitest/node';
import { startFakeIssuer } from './fakes/issuer';
import { Stack } from './stack';

/** Starts the stack that the integration tests share, and gives the function that stops it. */
export async function setup(project: TestProject): Promise<() => Promise<void>> {
  const issuer = await startFakeIssuer();
  const env = { ...issuer.env, PENSTOCK_EGRESS_ALLOW: '127.0.0.1', PENSTOCK_GITHUB_POLL_INTERVAL: '1s' };
  // Each service has a process of its own, as in a cluster.
  const stack = await new Stack({ split: true, env }).start();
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
