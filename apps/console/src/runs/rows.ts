import {
  AGENT_PIPELINE,
  fullNodeId,
  isFinal,
  stepTree,
  type RelatedRunDocument,
  type RunDocument,
  type StepBranch,
  type StepDocument,
} from '@penstock/api';
import { useQueries } from '@tanstack/react-query';
import { useMemo } from 'react';
import { useSearch } from '../data/search';
import { objectOf } from '../forms/schema';
import { useStepTitlesOf } from './definitions';
import { liveRunQuery } from './queries';

/** A line of the waterfall: a run, or one of its steps. Times are in milliseconds from the top run's start. */
export interface Row {
  /** Empty for the top run. */
  key: string;
  depth: number;
  title: string;
  status: string;
  start: number;
  length: number;
  /** Unset for a child that has not been read. */
  run?: RunDocument | undefined;
  step?: StepDocument;
  /** Set if there is something below it. */
  isOpen?: boolean | undefined;
}

interface View {
  origin: number;
  now: number;
  /** The rows that the user has opened or closed, against their default. */
  toggled: ReadonlySet<string>;
  /** The ids of the children that are open. */
  opened: string[];
  /** The open children that have been read so far. */
  loaded: Map<string, RunDocument>;
  /** The names of each run's steps, by the run's id. */
  titles: Map<string, Map<string, string> | undefined>;
}

/** A step that is under way stands as its run does, once that has been paused or has ended. */
export function standingOfStep({ status }: StepDocument, run: RunDocument): string {
  if (status !== 'RUNNING' && status !== 'RETRYING') return status;
  if (isFinal(run.status)) return 'STOPPED';
  return run.status === 'PAUSED' ? 'PAUSED' : status;
}

function runRows(run: RunDocument, row: Pick<Row, 'key' | 'depth' | 'title'>, view: View): Row[] {
  const since = (time: string) => Date.parse(time) - view.origin;
  const start = run.startedAt ? since(run.startedAt) : 0;
  const end = run.finishedAt ? since(run.finishedAt) : view.now;
  const children = new Map<unknown, RelatedRunDocument>(
    run.children.map((child) => [child.id, child]),
  );
  const rows: Row[] = [];

  function addChild({ id, pipelineKey, status }: RelatedRunDocument, depth: number): void {
    const head = { key: id, depth, title: pipelineKey ?? id };
    const child = view.loaded.get(id);
    children.delete(id);
    if (child) rows.push(...runRows(child, head, view));
    else rows.push({ ...head, status, start, length: 0, isOpen: view.opened.includes(id) });
  }

  /** A gate's steps have no times of their own, and follow one another. Gives where the last ends. */
  function addSteps(branches: StepBranch[], depth: number, from: number): number {
    let next = from;
    for (const { step, position, elements } of branches) {
      const key = `${row.key}${row.key && '.'}${position}`;
      const name = view.titles.get(run.id)?.get(fullNodeId(step)) ?? step.nodeId;
      const begins = step.startedAt ? since(step.startedAt) : next;
      const isUnderWay = step.status === 'RUNNING' || step.status === 'RETRYING';
      const length = isUnderWay ? Math.max(0, end - begins) : step.durationMs;
      const isOpen = elements.size > 0 ? !view.toggled.has(key) : undefined;
      const status = standingOfStep(step, run);
      rows.push({
        key,
        depth,
        title: step.within ? `${name} #${step.within.index + 1}` : name,
        status,
        start: begins,
        length,
        run,
        step,
        isOpen,
      });

      let inner = begins;
      if (isOpen) for (const each of elements.values()) inner = addSteps(each, depth + 1, inner);
      const child = children.get(objectOf(step.output).runId);
      if (child) addChild(child, depth + 1);
      next = begins + length;
    }
    return next;
  }

  const last = addSteps(stepTree(run.steps), row.depth + 1, start);
  for (const child of children.values()) addChild(child, row.depth + 1);
  const length =
    run.kind === 'DURABLE' ? (run.startedAt ? Math.max(end, last) - start : 0) : last - start;
  const status = run.errorClass === 'rejected' ? 'REJECTED' : run.status;
  return [{ ...row, status, start, length, run, isOpen: row.key ? true : undefined }, ...rows];
}

const MOST_TURNS_OPEN = 10;

/** Its latest turns and tool calls, which show as part of it and so start open. */
export function turnsOf({ children }: RunDocument): RelatedRunDocument[] {
  return children
    .filter(({ pipelineKey }) => pipelineKey === AGENT_PIPELINE)
    .slice(-MOST_TURNS_OPEN);
}

/** A run's steps and children as one list. A child is read when it is opened. */
export function useRows(run: RunDocument) {
  // In the URL, so that a link to a step of a child opens that child.
  const [search, setSearch] = useSearch();
  const listed = search('toggled');
  const toggled = useMemo(() => new Set(listed.split(',').filter(Boolean)), [listed]);
  const turns = turnsOf(run).map(({ id }) => id);
  const opened = [
    ...turns.filter((id) => !toggled.has(id)),
    ...[...toggled].filter((key) => /^[\da-f-]{36}$/.test(key) && !turns.includes(key)),
  ];
  const children = useQueries({
    queries: opened.map(liveRunQuery),
    combine: (all) => all.flatMap(({ data }) => data ?? []),
  });
  const stepTitles = useStepTitlesOf([run, ...children]);
  // A live run's bars grow each time that it is read.
  const now = isFinal(run.status) ? 0 : Date.now();

  const all = useMemo(() => {
    const origin = Date.parse(run.startedAt ?? '') || Date.now();
    const loaded = new Map(children.map((child) => [child.id, child]));
    const titles = new Map([run, ...children].map(({ id }, index) => [id, stepTitles[index]]));
    return runRows(
      run,
      { key: '', depth: 0, title: run.pipelineKey ?? 'Draft' },
      { origin, now: Date.now() - origin, toggled, opened, loaded, titles },
    );
  }, [run, stepTitles, toggled, children, now]);

  const toggle = (key: string) =>
    setSearch({
      toggled: (toggled.has(key)
        ? [...toggled].filter((each) => each !== key)
        : [...toggled, key]
      ).join(),
    });
  return { all, toggle };
}

export type Tree = ReturnType<typeof useRows>;
