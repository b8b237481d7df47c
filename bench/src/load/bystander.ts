import { setTimeout as sleep } from 'node:timers/promises';
import { Tenant, type Stack } from '@penstock/test-harness';
import { closedLoop, startWaiting, type Post } from '../closed-loop';
import { definitionFor } from '../durable';
import { percentile } from '../h2load';
import { GRAPH, ORDER } from '../targets';
import { residentMb } from '../usage';

const PAUSE_MS = 20;

export function urlOf({ dev }: Stack, process: 'gate' | 'runner' | 'observability' | 'hitl') {
  return dev.urls?.[process] ?? dev.url;
}

/** An organization with the benchmark's gate. */
export async function gateTenant(stack: Stack, definition: unknown = GRAPH.definition) {
  const tenant = await Tenant.create(stack);
  const { id } = await tenant.save(definition, GRAPH);
  return { tenant, id, authorization: `Bearer ${tenant.apiKey}` };
}

/** Another organization, which makes one small call after another while something else goes on. */
export class Bystander {
  private constructor(
    private readonly stack: Stack,
    private readonly process: 'gate' | 'runner',
    private readonly apiKey: string,
    private readonly call: (post: Post) => Promise<unknown>,
  ) {}

  static async atGate(stack: Stack): Promise<Bystander> {
    const { tenant } = await gateTenant(stack);
    const call = (post: Post) => post(`/api/triggers/${GRAPH.trigger}`, `{"input":${ORDER}}`);
    return new Bystander(stack, 'gate', tenant.apiKey, call).warmedUp();
  }

  static async atRunner(stack: Stack, sink: { url: string }): Promise<Bystander> {
    const tenant = await Tenant.create(stack);
    const { key } = await tenant.save(definitionFor(sink.url));
    const call = (post: Post) => startWaiting(post, key, ORDER);
    return new Bystander(stack, 'runner', tenant.apiKey, call).warmedUp();
  }

  /** Gives what the work does, and how the bystander fared. It fails if one of its calls is refused. */
  async during<T>(work: () => Promise<T>) {
    const { stack, process, apiKey } = this;
    const url = urlOf(stack, process);
    const [latenciesMs, probesMs, memoryMb]: [number[], number[], number[]] = [[], [], []];
    const over = new AbortController();
    const keepTiming = async (timesMs: number[], pauseMs: number, step: () => Promise<unknown>) => {
      do {
        const since = performance.now();
        await step();
        timesMs.push(performance.now() - since);
        memoryMb.push(residentMb(stack.dev.pids[process] ?? 0));
        await sleep(pauseMs);
      } while (!over.signal.aborted);
    };

    const [result] = await Promise.all([
      work().finally(() => over.abort()),
      closedLoop({ url, apiKey }, 1, 1, (post) =>
        keepTiming(latenciesMs, PAUSE_MS, () => this.call(post)),
      ),
      keepTiming(probesMs, 500, async () => (await fetch(`${url}/readyz`)).text()),
    ]);
    const figures = {
      "B's p50 ms": Number(percentile(latenciesMs, 0.5).toFixed(1)),
      "B's p99 ms": Math.round(percentile(latenciesMs, 0.99)),
      'slowest probe ms': Math.round(Math.max(...probesMs)),
      'most MB': Math.max(...memoryMb),
    };
    return { result, figures };
  }

  private async warmedUp(): Promise<this> {
    const server = { url: urlOf(this.stack, this.process), apiKey: this.apiKey };
    await closedLoop(server, 4, 200, this.call);
    return this;
  }
}
