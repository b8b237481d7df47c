import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { PROMTOOL, runTool, WORKSPACE } from '@penstock/test-harness/cluster';
import { parse, stringify } from 'yaml';

const RULES = resolve('infra/alerts.yaml');
const SERVICES = ['pipeline-registry', 'executor', 'hitl', 'notifier', 'observability'];
const GATE = 'service="executor",call="POST /api/triggers/:trigger"';
const backlog = (name) => `penstock_backlog{service="executor",backlog="${name}"}`;

/** Half an hour of each series, by the minute. "0+60x30" grows by one a second. */
const HEALTHY = {
  ...Object.fromEntries(SERVICES.map((name) => [`penstock_ready{service="${name}"}`, '1x30'])),
  ...Object.fromEntries(['queued_runs', 'outbox', 'parked'].map((name) => [backlog(name), '0x30'])),
  [backlog('dead_letters')]: '3x30',
  [`penstock_call_duration_seconds_count{${GATE},code="OK"}`]: '0+6000x30',
  [`penstock_call_duration_seconds_count{${GATE},code="INTERNAL"}`]: '0+6x30',
  [`penstock_call_duration_seconds_bucket{${GATE},le="0.1"}`]: '0+6000x30',
  [`penstock_call_duration_seconds_bucket{${GATE},le="10"}`]: '0+6006x30',
  [`penstock_call_duration_seconds_bucket{${GATE},le="+Inf"}`]: '0+6006x30',
  'penstock_gate_verdicts_total{verdict="ALLOWED"}': '0+6000x30',
  'penstock_gate_verdicts_total{verdict="ERRORED"}': '0+6x30',
  'penstock_spans_dropped_total{cause="export_failed"}': '5x30',
  penstock_overloaded_calls_total: '5x30',
};

/** The series in which an installation differs from a healthy one when each alert is to fire. */
const TROUBLES = {
  PenstockServiceMissing: { 'penstock_ready{service="hitl"}': '1x10 stale' },
  PenstockRunnersMissing: { [backlog('queued_runs')]: '0x10 stale' },
  PenstockNotReady: { 'penstock_ready{service="hitl"}': '1x10 0x20' },
  PenstockCallsFailing: {
    [`penstock_call_duration_seconds_count{${GATE},code="UNAVAILABLE"}`]: '0+600x30',
  },
  PenstockOverloaded: { penstock_overloaded_calls_total: '0+60x30' },
  PenstockStreamOutOfStorage: { 'penstock_stream_fault{cause="storage"}': '1x30' },
  PenstockJetStreamOff: { 'penstock_stream_fault{cause="jetstream"}': '1x30' },
  PenstockSpansDropped: { 'penstock_spans_dropped_total{cause="export_failed"}': '0+60x30' },
  PenstockGateSlow: { [`penstock_call_duration_seconds_bucket{${GATE},le="0.1"}`]: '0+5000x30' },
  PenstockGateErrors: { 'penstock_gate_verdicts_total{verdict="ERRORED"}': '0+600x30' },
  PenstockNewDeadLetters: { [backlog('dead_letters')]: '3x24 4x6' },
  PenstockEventsParked: { [backlog('parked')]: '2x30' },
  PenstockBacklogStuck: { [backlog('queued_runs')]: '20000x30' },
  PenstockOutboxNearlyFull: { [backlog('outbox')]: '0x27 900000x3' },
};

/** Has promtool check that just these alerts are firing at the end. */
function promtoolTest(differences, alerts) {
  const input = Object.entries({ ...HEALTHY, ...differences }).map(([series, values]) => ({
    series,
    values,
  }));
  const firing = {
    expr: 'group by (alertname) (ALERTS{alertstate="firing"})',
    eval_time: '30m',
    exp_samples: alerts.map((name) => ({ labels: `{alertname="${name}"}`, value: 1 })),
  };
  const file = join(WORKSPACE.folder, 'alerts.test.yaml');
  const tests = [{ interval: '1m', input_series: input, promql_expr_test: [firing] }];
  writeFileSync(file, stringify({ rule_files: [RULES], tests }));
  return runTool(PROMTOOL, ['test', 'rules', file]);
}

test('no alert fires on a healthy installation, and each has a trouble here', () => {
  expect(promtoolTest({}, [])).toContain('SUCCESS');
  const { groups } = parse(readFileSync(RULES, 'utf8'));
  expect(groups.flatMap(({ rules }) => rules.map(({ alert }) => alert))).toEqual(
    Object.keys(TROUBLES),
  );
});

test.each(Object.entries(TROUBLES))('%s fires for its trouble, and alone', (alert, differences) => {
  expect(promtoolTest(differences, [alert])).toContain('SUCCESS');
});
