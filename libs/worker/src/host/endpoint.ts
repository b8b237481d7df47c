import { once } from 'node:events';
import http2 from 'node:http2';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { format } from 'node:util';
import { serviceNameOf, type WorkerSettings } from '@penstock/api';
import { inputJudge, Inputs } from '@penstock/restate';
import { DEFAULT_CONNECTION_AGE_MS } from '@penstock/service-kit/config/defaults';
import { retiringAfter } from '@penstock/service-kit/server/connection-age';
import type { Logger } from '@penstock/service-kit/telemetry/log';
import { createEndpointHandler, type LoggerTransport } from '@restatedev/restate-sdk';
import type { Server } from '../server';
import type { Live } from './attempt';
import { ExecutorClient } from './executor-client';
import { judgeInput } from './input-judge';
import { attempts, instrument } from './instrument';
import type { Hosted } from './modules';

const DRAIN_POLL_MS = 100;

interface Options {
  folder: string;
  server: Server;
  settings: WorkerSettings;
  log: Logger;
}

/** Answers Restate for a build's pipelines, on the connections that the worker passes on. */
export class Endpoint {
  private readonly server = http2.createServer({ maxSessionMemory: 256 }, (request, response) =>
    this.answer(request, response),
  );
  private readonly sessions = new Set<http2.Http2Session>();
  private readonly inputs = new Inputs();
  private readonly bodies = new Set<object>();
  private readonly retireIfOld = retiringAfter(DEFAULT_CONNECTION_AGE_MS);
  private readonly executor: ExecutorClient;
  private readonly handler: ReturnType<typeof createEndpointHandler>;

  constructor(pipelines: Hosted[], { folder, server, settings, log }: Options) {
    const { identityKeys, suspendAfterMs, maxSteps, organizationId } = settings;
    if (identityKeys.length === 0) throw new TypeError("Restate's requests could not be checked");
    const executor = new ExecutorClient(server, log);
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
    this.executor = executor;
    this.handler = createEndpointHandler({
      services: [
        ...pipelines.map((pipeline) =>
          instrument(pipeline, { liveOf }, serviceNameOf(pipeline.name, organizationId)),
        ),
        inputJudge(organizationId, (question) => judgeInput(pipelines, question)),
      ],
      identityKeys,
      logger: consoleOfRuns,
    });
    this.server.on('session', (session) => {
      this.sessions.add(session);
      session.once('close', () => this.sessions.delete(session));
    });
  }

  accept(socket: Socket): void {
    socket.setNoDelay(true);
    this.server.emit('connection', socket);
  }

  /** Restate then opens new connections, which the worker gives to whichever build serves. */
  async drain(): Promise<void> {
    const closing = [...this.sessions].map((session) => once(session, 'close').catch(() => {}));
    for (const session of this.sessions) session.close();
    this.inputs.endAll();
    const drained = Promise.all(closing)
      .then(() => this.executor.settled())
      .then(() => true);
    // All but an author's step can be done again, so nothing else waits for an executor that is
    // gone.
    const isInVain = () => this.executor.isCutOff && this.bodies.size === 0;
    while (!(await Promise.race([drained, sleep(DRAIN_POLL_MS, false)])) && !isInVain());
  }

  private answer(request: http2.Http2ServerRequest, response: http2.Http2ServerResponse): void {
    const { input, standIn } = this.inputs.add(request);
    if (request.stream.session?.closed) input.end();
    this.retireIfOld(request, response);
    Reflect.apply(this.handler, undefined, [standIn, response]);
  }
}

/** Passes on what a handler writes to `ctx.console`. What the SDK says, the run's history does. */
const consoleOfRuns: LoggerTransport = ({ source, level, replaying, context }, ...parts) => {
  const isAuthors = ['USER'].includes(source);
  if (!isAuthors || replaying || !context?.request) return;
  attempts.get(context.request)?.log?.[level](format(...parts));
};
