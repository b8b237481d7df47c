// The process that holds one build's code. The worker starts it, and it does not outlive the
// worker.
import { Socket } from 'node:net';
import { providePromiseWithResolvers } from '@penstock/restate';
import { provideBigIntToJson } from '@penstock/sdk/payloads';
import { skipInterimResponses } from '@penstock/service-kit/egress/interim-responses';
import { Endpoint } from './host/endpoint';
import { Modules } from './host/modules';
import { stepsOf } from './host/run-host';
import { traceFetches } from './host/traced-fetch';
import { createWorkerLog } from './log';
import { cyclePipeline } from './proposals/cycle';
import { CONNECTION, type Answer, type HostApi, type HostOptions, type Question } from './protocol';
import { Replayer } from './replay/replayer';

const options: HostOptions = JSON.parse(process.argv[2] ?? '');
const log = createWorkerLog(options);
providePromiseWithResolvers();
provideBigIntToJson();
const tracing = traceFetches(log);
skipInterimResponses();

const modules = new Modules(options.cacheFolder);
const replayer = new Replayer();
let endpoint: Endpoint | undefined;

const api: HostApi = {
  loadEvents: (path, feature) => modules.loadEvents(path, feature),
  loadPipeline: (path, feature) => modules.loadPipeline(path, feature),
  loadTool: (path, stem) => modules.loadTool(path, stem),
  loadDescribed: async (path, id, scenario) => modules.loadDescribed(path, id, scenario),
  loadBuiltIns: async (library) => modules.loadBuiltIns(library, [cyclePipeline(library, stepsOf)]),
  importedFiles: async () => modules.importedFiles(),
  check: (path, journal, settings) =>
    replayer.check(path === null ? null : modules.pipelines.get(path), journal, settings),
  async serve(assignment) {
    if (!endpoint) outlastSignals();
    endpoint ??= new Endpoint(log);
    await tracing;
    endpoint.serve(
      assignment.paths.flatMap((path) => modules.pipelines.get(path) ?? []),
      assignment,
    );
  },
  release: async (key, then) => endpoint?.release(key, then),
  ping: async () => {},
  drain: async () => endpoint?.drain(),
};

process.on('message', (message: Question | typeof CONNECTION, socket) => {
  if (message !== CONNECTION) return void answer(message);
  if (socket instanceof Socket) endpoint?.accept(socket);
});
process.on('disconnect', () => process.exit());
// What one run has left behind must not cost all the others their steps.
for (const event of ['unhandledRejection', 'uncaughtException'] as const) {
  process.on(event, (error: unknown) =>
    log.error({ err: error }, 'Code has thrown outside any run'),
  );
}

/** Ctrl-C reaches the whole group, and the worker has this one finish its steps first. */
function outlastSignals(): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});
}

async function answer({ id, name, args }: Question): Promise<void> {
  const reply = (made: Answer) => process.send?.(made);
  try {
    reply({ id, value: await Reflect.apply(api[name], undefined, args) });
  } catch (error) {
    reply({ id, error: String(error) });
  }
}
