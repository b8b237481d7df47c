// npm run bench -- [--rounds 3] [--seconds 4] [--minutes 20] [--one-process] [--only NAME,...]
//   [--cases PATTERN]
import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { requireInstallation } from '@penstock/local-stack';
import { Closers } from '@penstock/service-kit';
import { Stack } from '@penstock/test-harness';
import { backtestWorkload } from './backtest';
import { median, type Case, type Sample, type Study, type Workload } from './cases';
import { codeWorkload } from './code';
import { consoleWorkload } from './console';
import { durableWorkload, startSink } from './durable';
import { gateWorkload } from './gate';
import { H2LOAD, loadGenerator } from './h2load';
import { distanceStudy } from './load/distance';
import { idleStudy } from './load/idle';
import { neighboursStudy } from './load/neighbours';
import { overloadStudy } from './load/overload';
import { partnerStudy, startStrictErp } from './load/partner';
import { pathsStudy } from './load/paths';
import { shapesStudy } from './load/shapes';
import { blobsStudy } from './scale/blobs';
import { bulkStudy } from './scale/bulk-actions';
import { checkStudy, impactStudy, shadowStudy } from './scale/changes';
import { growthStudy } from './scale/growth';
import { historyStudy } from './scale/history';
import { interpreterStudy } from './scale/interpreter';
import { erasureStudy, redactionStudy } from './scale/personal-data';
import { rulesStudy } from './scale/rules';
import { soakStudy } from './scale/soak';
import { startupStudy } from './scale/startup';
import { waitingStudy } from './scale/waiting';
import { startSpanCounter } from './span-counter';
import { msEach, processorMs, residentMb } from './usage';

const { values: options } = parseArgs({
  options: {
    rounds: { type: 'string', default: '3' },
    seconds: { type: 'string', default: '4' },
    'one-process': { type: 'boolean', default: false },
    minutes: { type: 'string', default: '20' },
    cases: { type: 'string', default: '' },
    only: {
      type: 'string',
      default:
        'gate,durable,handover,code,backtest,console,interpreter,rules,shapes,overload,neighbours',
    },
  },
});

const STUDIES: Record<string, Study> = {
  interpreter: interpreterStudy,
  rules: rulesStudy,
  idle: idleStudy,
  shapes: shapesStudy,
  overload: overloadStudy,
  neighbours: neighboursStudy,
  paths: pathsStudy,
  distance: distanceStudy,
  startup: startupStudy,
  growth: growthStudy,
  waiting: waitingStudy,
  history: historyStudy,
  bulk: bulkStudy,
  shadow: shadowStudy,
  impact: impactStudy,
  check: checkStudy,
  redaction: redactionStudy,
  erasure: erasureStudy,
  blobs: blobsStudy,
  soak: soakStudy,
};

/** Spans leave in batches, twice a second. */
const EXPORT_MS = 2000;

/** The samples of one case at one number in flight. */
interface Series extends Case {
  inFlight: number;
  warmUp: number;
  samples: Sample[];
}

const closers = new Closers();
try {
  const h2load = requireInstallation(H2LOAD);
  const collector = closers.add(await startSpanCounter());
  const sink = closers.add(await startSink());
  const waitingSink = closers.add(await startSink());
  const erp = closers.add(await startStrictErp());
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
    PENSTOCK_EGRESS_ALLOW: `${sink.host},${waitingSink.host},${erp.host}`,
  };
  const stack = await closers.add(new Stack({ split: !options['one-process'], env })).start();
  const { send, offer } = loadGenerator(h2load, stack.folder);

  const workloads: Workload[] = [];
  const isWanted = (name: string) => options.only.split(',').includes(name);
  if (isWanted('gate')) workloads.push(await gateWorkload(stack, send, closers));
  if (isWanted('durable')) workloads.push(await durableWorkload(stack, send, sink));
  if (isWanted('handover')) {
    workloads.push(await durableWorkload(stack, send, waitingSink, { waits: true }));
  }
  if (isWanted('code')) workloads.push(await codeWorkload(stack, closers));
  if (isWanted('backtest')) workloads.push(await backtestWorkload(stack, send));
  if (isWanted('console')) workloads.push(await consoleWorkload(stack));
  const series = await measure(
    stack,
    workloads.flatMap(({ cases }) => cases),
  );

  const totals = await Promise.all(workloads.map((workload) => workload.totals()));
  const [parts] = await stack.sql<{ count: number }>(
    'select count(*)::int from observability.run_parts',
  );
  await sleep(EXPORT_MS);
  const spans = collector.spans();
  const total = (figure: 'runs' | 'spans') => totals.reduce((sum, each) => sum + each[figure], 0);
  const share = ((100 * spans) / (total('spans') + (parts?.count ?? 0))).toFixed(1);
  if (series.length > 0) {
    report(series);
    const peaks = Object.entries(stack.dev.pids).map(
      ([name, pid]) => `${name} ${residentMb(pid, 'VmHWM')}`,
    );
    console.log(`The most memory of each process, in MB: ${peaks.join(', ')}.`);
    console.log(
      `All ${total('runs')} runs reached history, and ${share}% of their spans the collector.`,
    );
  }
  for (const workload of workloads) {
    if (workload.afterwards) console.log(await workload.afterwards(Number(options.rounds)));
  }
  const studied = {
    stack,
    send,
    offer,
    sink,
    isWanted: (name: string) => new RegExp(options.cases).test(name),
    rounds: Number(options.rounds),
    minutes: Number(options.minutes),
  };
  for (const [name, study] of Object.entries({ ...STUDIES, partner: partnerStudy(erp) })) {
    if (isWanted(name)) console.table(await study(studied));
  }
} finally {
  await closers.close();
}

/** Rounds are interleaved, so that a busy moment on the machine does not fall on one case. */
async function measure(stack: Stack, cases: Case[]): Promise<Series[]> {
  const wanted = new RegExp(options.cases);
  const all = cases
    .flatMap((each) =>
      Object.entries(each.warmUps)
        .toReversed()
        .map(([inFlight, warmUp]): Series => ({
          ...each,
          inFlight: Number(inFlight),
          warmUp,
          samples: [],
        })),
    )
    .filter(({ name, inFlight }) => wanted.test(`${name}, ${inFlight} in flight`));
  for (let round = 1; round <= Number(options.rounds); round++) {
    for (const series of all) {
      const { name, inFlight, warmUp, stretch = 1 } = series;
      console.log(`Round ${round}: ${name}, ${inFlight} in flight`);
      const { perSecond } = await series.measure(inFlight, warmUp);
      const seconds = stretch * Number(options.seconds);
      const requests = Math.ceil((perSecond * seconds) / inFlight) * inFlight;
      const before = processorMs(stack);
      const sample = await series.measure(inFlight, requests);
      series.samples.push({ ...sample, processorMs: msEach(stack, before, requests) });
    }
  }
  return all;
}

function report(all: Series[]): void {
  const rows = all
    .toSorted((left, right) => right.inFlight - left.inFlight)
    .map(({ name, inFlight, samples }) => {
      const middle = (figure: Exclude<keyof Sample, 'processorMs'>, digits = 0) => {
        const figures = samples.flatMap((sample) => sample[figure] ?? []);
        return figures.length === 0 ? null : Number(median(figures).toFixed(digits));
      };
      return {
        case: name,
        'in flight': inFlight,
        'per second': middle('perSecond'),
        'p50 ms': middle('p50Ms', 2),
        'p99 ms': middle('p99Ms', 2),
        'history lag ms': middle('lagMs'),
      };
    });
  console.log(`\n${cpus().length} ${process.arch} cores, Node ${process.version}. Medians:`);
  console.table(rows);

  const costs = all
    .filter(({ inFlight }) => inFlight > 1)
    .map(({ name, samples }) => {
      const processes = Object.keys(samples[0]?.processorMs ?? {});
      const msOf = (process: string) =>
        median(samples.map((each) => each.processorMs?.[process] ?? 0));
      const busy = processes.filter((process) => msOf(process) >= 0.01);
      return [
        name,
        Object.fromEntries(busy.map((process) => [process, Number(msOf(process).toFixed(2))])),
      ];
    });
  console.log('Processor time for one run, in ms:');
  console.table(Object.fromEntries(costs));
}
