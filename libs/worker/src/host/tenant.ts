import type http2 from 'node:http2';
import { setTimeout as sleep } from 'node:timers/promises';
import { serviceNameOf, type WorkerSettings } from '@penstock/api';
import { inputJudge, Inputs } from '@penstock/restate';
import type { Logger } from '@penstock/service-kit/telemetry/log';
import { createEndpointHandler, type LoggerTransport } from '@restatedev/restate-sdk';
import type { Absence, Assignment } from '../protocol';
import type { Live } from './attempt';
import { ExecutorClient } from './executor-client';
import { judgeInput } from './input-judge';
import { attempts, instrument } from './instrument';
import type { Hosted } from './modules';
import { organizationIn } from './organization';

const DRAIN_POLL_MS = 100;

/** Runs a build's pipelines for one organization. */
export class Tenant {
  readonly organizationId: string;
  state: 'serving' | Absence = 'holding';
  private readonly inputs = new Inputs();
  private readonly bodies = new Set<object>();
  private readonly folder: string;
  private readonly log: Logger;
  private readonly executor: ExecutorClient;
  private handler: ReturnType<typeof createEndpointHandler> = () => {};

  constructor({ folder, server, settings }: Assignment, log: Logger) {
    this.organizationId = settings.organizationId;
    this.folder = folder;
    this.log = log.child({ organization: settings.organizationName });
    this.executor = new ExecutorClient(server, this.log);
  }

  /** The attempts that are under way keep the settings that they began with. */
  serve(pipelines: Hosted[], settings: WorkerSettings): void {
    const { folder, executor, log } = this;
    const { identityKeys, suspendAfterMs, maxSteps } = settings;
    if (identityKeys.length === 0) throw new TypeError("Restate's requests could not be checked");
    const organization = organizationIn(settings);
    const limits = {
      maxSteps,
      maxPayloadBytes: Number(settings.maxPayloadBytes),
      maxRecordBytes: Number(settings.maxRecordBytes),
    };
    const liveOf = (request: Parameters<Inputs['of']>[0]): Live => {
      const input = this.inputs.of(request);
      if (!input) throw new Error('Restate has hung up');
      return { folder, executor, input, log, limits, suspendAfterMs, bodies: this.bodies };
    };
    this.state = 'serving';
    this.handler = createEndpointHandler({
      services: [
        ...pipelines.map((pipeline) =>
          instrument(
            pipeline,
            { organization, liveOf },
            serviceNameOf(organization.names, pipeline.name),
          ),
        ),
        inputJudge(settings, (question) => judgeInput(pipelines, question, organization.dataKey)),
      ],
      identityKeys,
      logger: consoleOfRuns,
    });
  }

  /** On a connection that is closing, the run leaves at its first wait. */
  answer(request: http2.Http2ServerRequest, response: http2.Http2ServerResponse): void {
    const { input, standIn } = this.inputs.add(request);
    if (request.stream.session?.closed) input.end();
    Reflect.apply(this.handler, undefined, [standIn, response]);
  }

  /** Has each run leave at its next wait. Resolves once `hasLeft` has, and the reports are stored. */
  async drain(hasLeft: Promise<unknown> = Promise.resolve()): Promise<void> {
    this.inputs.endAll();
    const drained = hasLeft.then(() => this.executor.settled()).then(() => true);
    // All but an author's step can be done again, so nothing else waits for an executor that is
    // gone.
    const isInVain = () => this.executor.isCutOff && this.bodies.size === 0;
    while (!(await Promise.race([drained, sleep(DRAIN_POLL_MS, false)])) && !isInVain());
  }
}

/** Passes on what a handler writes to `ctx.console`. What the SDK says, the run's history does. */
const consoleOfRuns: LoggerTransport = ({ source, level, replaying, context }, ...parts) => {
  const isAuthors = ['USER'].includes(source);
  if (!isAuthors || replaying || !context?.request) return;
  const { log, redaction } = attempts.get(context.request) ?? {};
  if (redaction) log?.[level](redaction.logLine(parts));
};
