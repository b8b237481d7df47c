import { InvocationIdParser, service, type Context } from '@restatedev/restate-sdk';
import type { RestateClient } from './client';

interface Signal {
  invocationId: string;
  name: string;
}

/** Restate's ingress cannot send a named signal, and a handler can. */
export const relay = service({
  name: 'penstock-relay',
  handlers: {
    signal: async (context: Context, { invocationId, name }: Signal) => {
      context.invocation(InvocationIdParser.fromString(invocationId)).signal(name).resolve(null);
    },
  },
  options: {
    journalRetention: 0,
    retryPolicy: { maxInterval: 2000, maxAttempts: 2 ** 31 - 1, onMaxAttempts: 'pause' },
  },
});

/** Once this resolves, Restate delivers the signal. */
export async function sendSignal(restate: RestateClient, signal: Signal): Promise<void> {
  await restate.send({ service: relay.name, handler: 'signal', body: JSON.stringify(signal) });
}
