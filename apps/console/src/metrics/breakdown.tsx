import type { Timestamp } from '@bufbuild/protobuf/wkt';
import { useQuery } from '@connectrpc/connect-query';
import { Anchor, Paper } from '@mantine/core';
import {
  isoOf,
  MetricsService,
  type Pipeline,
  type VersionMetrics,
  type ViolationCount,
} from '@penstock/api';
import { keepPreviousData } from '@tanstack/react-query';
import { useEffect } from 'react';
import { Link } from 'react-router';
import { pipelinePath } from '../ui/bits';
import { Section } from '../ui/page';
import { DataTable } from '../ui/table';
import { whole } from '../ui/words';
import { measureColumns } from './charts';
import { StepHeat } from './step-heat';

const MOST_CODES = 20;

const labelOf = ({ version, candidate, candidateNumber }: VersionMetrics) =>
  candidate ? `Candidate ${candidateNumber}` : `Version ${version}`;

/** A pipeline's violations, versions and steps. They are read again whenever the figures above them have been, at `readAt`. */
export function Breakdown({
  pipeline,
  since,
  readAt,
}: {
  pipeline: Pipeline;
  since: Timestamp | undefined;
  readAt: number;
}) {
  const { data, refetch } = useQuery(
    MetricsService.method.getPipelineMetrics,
    { pipeline: pipeline.id, since },
    { placeholderData: keepPreviousData },
  );
  useEffect(() => void refetch({ cancelRefetch: false }), [readAt]);
  if (!data) return null;
  const { versions, violations } = data;
  const measures = versions.flatMap((each) =>
    each.measures.map((total) => ({ ...total, of: labelOf(each) })),
  );
  const runsPath = `${pipelinePath(pipeline.key)}/runs?${new URLSearchParams({ from: isoOf(since) ?? '' })}`;
  return (
    <>
      {violations.length > 0 && <Violations violations={violations} runsPath={runsPath} />}
      {versions.length > 1 && (
        <Section title="By version">
          <DataTable
            items={versions}
            keyOf={labelOf}
            columns={{
              Version: labelOf,
              ...measureColumns('Runs', ({ runs }: VersionMetrics) => runs),
            }}
          />
        </Section>
      )}
      {measures.length > 0 && (
        <Section title="Measures" about="What these runs and their subjects went on to bring.">
          <DataTable
            items={measures}
            keyOf={({ of, name }) => `${of} ${name}`}
            columns={{
              Measure: ({ name }) => name,
              Of: ({ of }) => of,
              Count: ({ count }) => whole(count),
              Sum: ({ sum }) => whole(sum),
              Mean: ({ mean }) => whole(mean),
            }}
          />
        </Section>
      )}
      <StepHeat pipeline={pipeline} versions={versions.filter(({ candidate }) => !candidate)} />
    </>
  );
}

function Violations({ violations, runsPath }: { violations: ViolationCount[]; runsPath: string }) {
  const most = Number(violations[0]?.runs);
  return (
    <Section
      title="Violations"
      about={
        violations.length > MOST_CODES
          ? `The ${MOST_CODES} most frequent codes, and how many runs had each.`
          : 'How many runs had each code.'
      }
    >
      <Paper withBorder p="md" component="ul" className="bars" aria-label="Violations">
        {violations.slice(0, MOST_CODES).map(({ code, runs }) => (
          <li key={code}>
            <Anchor
              component={Link}
              to={`${runsPath}&violation=${encodeURIComponent(code)}`}
              size="sm"
              truncate
            >
              {code}
            </Anchor>
            <span className="bar" style={{ width: `${(100 * Number(runs)) / most}%` }} />
            <span className="figures">{whole(runs)}</span>
          </li>
        ))}
      </Paper>
    </Section>
  );
}
