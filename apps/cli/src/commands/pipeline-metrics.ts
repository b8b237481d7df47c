import { create } from '@bufbuild/protobuf';
import {
  MeasureSchema,
  MetricsService,
  timestampOf,
  type Measure,
  type ViolationCount,
} from '@penstock/api';
import type { Command } from 'commander';
import { time } from '../input/options';
import { table, type Output } from '../output/output';
import { milliseconds } from '../output/text';
import { client } from '../server';

export function addMetricsCommand(pipeline: Command, output: Output): void {
  pipeline
    .command('metrics <key>')
    .description(
      'show counts, rejections, failures and latencies, by version and step, violations by code, and measures',
    )
    .option('--since <time>', 'the start of the period, such as 24h or 2027-03-01', time('ago'))
    .option('--until <time>', 'the end of the period, written like --since', time('ago'))
    .action(async (key: string, { since, until }: { since?: Date; until?: Date }) => {
      const request = { pipeline: key, since: timestampOf(since), until: timestampOf(until) };
      const answer = await client(MetricsService).getPipelineMetrics(request);
      const runs = figuresOf(answer.runs);
      const versions = answer.versions.map(
        ({ version, candidate, candidateNumber, ...measures }) => ({
          version,
          ...(candidate && { candidate, candidateNumber }),
          measures: measures.measures.map(({ name, count, sum, mean }) => ({
            name,
            count,
            sum,
            mean,
          })),
          runs: figuresOf(measures.runs),
          violations: countsOf(measures.violations),
          steps: measures.steps.map(({ nodeId, measure }) => ({ nodeId, ...figuresOf(measure) })),
        }),
      );

      const rows = versions.flatMap((each) => [
        { label: labelOf(each), ...each.runs },
        ...each.steps.map((step) => ({ label: `  ${step.nodeId}`, ...step })),
      ]);
      const violations = countsOf(answer.violations);
      const totals = versions.flatMap((each) =>
        each.measures.map((total) => ({ of: labelOf(each), ...total })),
      );
      output.result({ runs, violations, versions }, () => [
        ...table([{ label: 'all runs', ...runs }, ...rows], {
          '': ({ label }) => label,
          count: ({ count }) => count,
          rejected: ({ rejected, count }) => percent(count && rejected / count),
          failed: ({ failureRate }) => percent(failureRate),
          p50: ({ p50Ms }) => milliseconds(p50Ms),
          p95: ({ p95Ms }) => milliseconds(p95Ms),
          p99: ({ p99Ms }) => milliseconds(p99Ms),
        }),
        ...(violations.length > 0
          ? ['', ...table(violations, { violation: ({ code }) => code, runs: (each) => each.runs })]
          : []),
        ...(totals.length > 0
          ? [
              '',
              ...table(totals, {
                measure: ({ name }) => name,
                of: ({ of }) => of,
                count: ({ count }) => count,
                sum: ({ sum }) => sum,
                mean: ({ mean }) => Number(mean.toFixed(4)),
              }),
            ]
          : []),
      ]);
    });
}

function labelOf({ version, candidateNumber }: { version: number; candidateNumber?: number }) {
  return candidateNumber ? `candidate ${candidateNumber}` : `version ${version}`;
}

function figuresOf(measure: Measure = create(MeasureSchema)) {
  const { count, rejected, failed, failureRate, p50Ms, p95Ms, p99Ms } = measure;
  const counts = { count: Number(count), rejected: Number(rejected), failed: Number(failed) };
  return { ...counts, failureRate, p50Ms, p95Ms, p99Ms };
}

function countsOf(violations: ViolationCount[]) {
  return violations.map(({ code, runs }) => ({ code, runs: Number(runs) }));
}

const percent = (share: number) => `${(100 * share).toFixed(1)}%`;
