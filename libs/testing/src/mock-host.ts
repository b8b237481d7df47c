import { ownMember } from '@penstock/json';
import { ambient, type Platform, type RunHost } from '@penstock/sdk/host';
import { formatOfStep, stepSerde, type JsonFormat } from '@penstock/sdk/payloads';
import type { Serde } from '@restatedev/restate-sdk';
import type { MockClock } from './mock-clock';
import type { MockOptions, MockRecord } from './mock-options';
import { MockPlatform } from './mock-platform';

/** As a value is once it has been through the journal. */
export function keptBy<T>(serde: Serde<T>): (value: T) => T {
  return (value) => serde.deserialize(serde.serialize(value));
}

/** What the helpers find on a mock context. */
export function mockHost(
  options: MockOptions,
  mock: MockRecord,
  clock: MockClock,
  { runId, format }: { runId: string; format: JsonFormat },
): RunHost {
  const platform = new MockPlatform(options, mock, clock);
  const perform = <T>(work: (platform: Platform) => unknown) => {
    const inside = { host, format: formatOfStep(format), platform };
    const working = clock.work(() => ambient.run(inside, work, platform));
    const kept = keptBy(stepSerde(inside.format, format));
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- as a real step's result is
    return clock.durable(working.then(kept) as Promise<T>);
  };
  const host: RunHost = {
    runId,
    step(name, work) {
      mock.steps.push(name);
      const standIn = ownMember(options.steps ?? {}, name);
      return perform(standIn ?? work);
    },
    flatMap: (first, next) => clock.durable(first.then(next)),
    wait(name, label = name) {
      mock.steps.push(label);
      return { open: perform, rest: (ms) => clock.sleep(ms), close: perform };
    },
    ask({ name, open }, read) {
      mock.steps.push(name);
      return perform(async () => read(platform.nextOutcome(await open(platform))));
    },
    delegate(name, open, read) {
      mock.steps.push(name);
      return perform(async () => read(await platform.waitDelegated(await open(platform))));
    },
    setProgress: (progress) => void mock.progress.push(progress),
    setSummary: (text) => void (mock.summary = text),
    eventSchema: () => undefined,
  };
  return host;
}
