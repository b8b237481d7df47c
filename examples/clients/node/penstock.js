// A client of Penstock on @grpc/grpc-js, set up for a cluster.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { credentials, loadPackageDefinition, Metadata } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';

const DEADLINE_MS = 10_000;
/** One wait. A run can last for weeks, and no connection does. */
const WAIT_SECONDS = 20;
const ENDED = new Set(
  ['SUCCEEDED', 'FAILED', 'CANCELLED', 'KILLED'].map((name) => `RUN_STATUS_${name}`),
);

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));

const { GateService, DurableRunService } = loadPackageDefinition(
  loadSync(['penstock/executor/v1/gate.proto', 'penstock/executor/v1/runs.proto'], {
    includeDirs: [pathOf('../../../proto')],
    enums: String,
    defaults: true,
  }),
).penstock.executor.v1;

const CHANNEL_OPTIONS = {
  // Round robin over every address of the name, and retries in an outage or under overload.
  'grpc.service_config': readFileSync(pathOf('../service-config.json'), 'utf8'),
  'grpc.service_config_disable_resolution': 1,
  // The defaults of 30 seconds and two minutes can outlast a whole rollout.
  'grpc.dns_min_time_between_resolutions_ms': 1000,
  'grpc.max_reconnect_backoff_ms': 2000,
  // Notices a node that has vanished without closing its connections.
  'grpc.keepalive_time_ms': 10_000,
  'grpc.keepalive_timeout_ms': 5000,
  // A payload of 4 MiB, and the run around it.
  'grpc.max_receive_message_length': 16 * 1024 * 1024,
};

/** Make one, and keep it for the life of the process. */
export class Penstock {
  constructor({ gate, runner, apiKey, tls = false }) {
    const security = tls ? credentials.createSsl() : credentials.createInsecure();
    this.gate = new GateService(`dns:///${gate}`, security, CHANNEL_OPTIONS);
    this.runs = new DurableRunService(`dns:///${runner}`, security, CHANNEL_OPTIONS);
    // Within its deadline, a call waits for a connection and does not fail for want of one.
    this.metadata = new Metadata({ waitForReady: true });
    this.metadata.set('authorization', `Bearer ${apiKey}`);
  }

  /** Gives `{ verdict, run }`. If it throws there is no verdict, and nothing may be saved. */
  askGate(trigger, input) {
    const request = { trigger, inputJson: JSON.stringify(input), requirePipeline: true };
    return this.#call(this.gate, 'runGate', request);
  }

  /** Gives the run's id. The key makes a retry, by gRPC or by you, start nothing more. */
  async startRun(pipeline, input, idempotencyKey) {
    const request = { pipeline, inputJson: JSON.stringify(input), idempotencyKey };
    return (await this.#call(this.runs, 'startRun', request)).run.id;
  }

  /** Starts a run, and gives it once it has ended. A quick run takes just one call. */
  async run(pipeline, input, idempotencyKey) {
    const inputJson = JSON.stringify(input);
    const request = { pipeline, inputJson, idempotencyKey, wait: { seconds: 1 } };
    const { run } = await this.#call(this.runs, 'startRun', request);
    return ENDED.has(run.status) ? run : this.waitRun(run.id);
  }

  /** Gives the run once it has ended. */
  async waitRun(runId) {
    const request = { runId, timeout: { seconds: WAIT_SECONDS } };
    for (;;) {
      const { run } = await this.#call(this.runs, 'waitRun', request, WAIT_SECONDS * 1000);
      if (ENDED.has(run.status)) return run;
    }
  }

  close() {
    this.gate.close();
    this.runs.close();
  }

  #call(client, method, request, extraMs = 0) {
    const deadline = Date.now() + DEADLINE_MS + extraMs;
    return promisify(client[method].bind(client))(request, this.metadata, { deadline });
  }
}
