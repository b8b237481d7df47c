import { RELAY, type RelayedSignal } from '@penstock/restate';
import type { RestateClient } from '@penstock/restate/client';
import { InvocationIdParser, serde, service, type Context } from '@restatedev/restate-sdk';

export const relay = service({
  name: RELAY.service,
  handlers: {
    [RELAY.handler]: async (context: Context, signals: RelayedSignal | RelayedSignal[]) => {
      for (const { invocationId, name, valueJson = 'null' } of [signals].flat()) {
        const invocation = context.invocation(InvocationIdParser.fromString(invocationId));
        invocation.signal(name, serde.binary).resolve(Buffer.from(valueJson));
      }
    },
  },
  options: {
    journalRetention: 0,
    retryPolicy: { maxInterval: 2000, maxAttempts: 2 ** 31 - 1, onMaxAttempts: 'pause' },
  },
});

/** Once this resolves, Restate delivers the signal. */
export async function sendSignal(restate: RestateClient, signal: RelayedSignal): Promise<void> {
  await restate.send({ ...RELAY, body: JSON.stringify(signal) });
}
