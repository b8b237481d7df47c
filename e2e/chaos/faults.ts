import { setTimeout as sleep } from 'node:timers/promises';

const TARGETS = [
  'gate',
  'runner',
  'pipeline-registry',
  'observability',
  'hitl',
  'notifier',
  'worker',
  'postgres',
  'nats',
  'restate',
];

/** The longest outlast leases, acknowledgements and the timeouts of calls between services. */
const DURATIONS_MS = [500, 1000, 2000, 3000, 6000, 12_000];

/** So many go on at once, each on another target. */
const OVERLAP = 3;

const KINDS = {
  async kill(cluster, pod, ms) {
    await pod.kill();
    await sleep(ms);
    await cluster.revive(pod);
  },
  freeze: (_, pod, ms) => pod.freezeFor(ms),
  cut: (_, pod, ms) => pod.cutOffFor(ms),
};

/** Each kind of fault meets each target before any does so again. One in four hits every replica. */
export function planFaults(dice, count) {
  const pairs = TARGETS.flatMap((target) => Object.keys(KINDS).map((kind) => ({ target, kind })));
  const rounds = Array.from({ length: Math.ceil(count / pairs.length) }, () =>
    dice.shuffled(pairs),
  );
  return rounds
    .flat()
    .slice(0, count)
    .map((pair) => ({
      ...pair,
      ms: dice.pick(DURATIONS_MS),
      replica: dice.pick([0, 1, 2, 'all']),
    }));
}

export async function inflict(cluster, plan, { log, eagerRuns }) {
  const waiting = [...plan];
  const busy = new Set();
  async function work() {
    while (waiting.length > 0) {
      const index = waiting.findIndex(({ target }) => !busy.has(target));
      if (index === -1) return;
      const [{ target, kind, ms, replica }] = waiting.splice(index, 1);
      busy.add(target);
      const inFlight = await eagerRuns.some();
      const pods = cluster.pods(target);
      const hit = replica === 'all' ? pods : [pods[replica % pods.length]];
      log(
        `${kind} ${hit.map(({ placement }) => placement.name).join(' and ')} for ${ms} ms, with ${inFlight} eager runs`,
      );
      await Promise.all(hit.map((pod) => KINDS[kind](cluster, pod, ms)));
      busy.delete(target);
    }
  }
  await Promise.all(Array.from({ length: OVERLAP }, work));
}
