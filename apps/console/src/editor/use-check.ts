import { everyNode } from '@penstock/graph';
import { printJson } from '@penstock/json';
import { useEffect, useMemo, useRef, useState } from 'react';
import { listOf, objectOf } from '../forms/schema';
import type { Definition } from '../graph/model';
import { checkDraft, type Check, type CheckRequest } from './check';

/** The build fills this in. */
declare const CHECK_WORKER_URL: string;

/** Checking more rows of tables than this takes longer than a frame. */
const MOST_ROWS_INLINE = 300;

const NO_FINDINGS: Check = { violations: [], warnings: [] };

interface Checked {
  definition: Definition;
  gate: boolean;
  check: Check;
}

function rowsIn(definition: Definition): number {
  return [...everyNode(definition ?? null)].reduce(
    (sum, { node }) => sum + listOf(objectOf(node.config).rows).length,
    0,
  );
}

/**
 * Finds a draft's faults. A draft with large tables is checked in a web worker, so that the page
 * goes on drawing. Until the worker answers, this gives the last findings and the draft that they are about.
 */
export function useCheck(definition: Definition, gate: boolean) {
  const [hasWorker, setHasWorker] = useState(true);
  const inline = useMemo(
    () =>
      hasWorker && rowsIn(definition) > MOST_ROWS_INLINE ? undefined : checkDraft(definition, gate),
    [definition, gate, hasWorker],
  );
  const [last, setLast] = useState<Checked>();
  const isChecking = !inline && !(last?.definition === definition && last?.gate === gate);
  const worker = useRef<Worker>(undefined);
  const isBusy = useRef(false);

  // The worker has one draft at a time. When it answers, it gets the newest, and none in between.
  useEffect(() => {
    if (!isChecking || isBusy.current) return;
    if (!worker.current) {
      worker.current = new Worker(CHECK_WORKER_URL);
      // Its file is gone if Penstock has been upgraded since the page was opened.
      worker.current.addEventListener('error', () => setHasWorker(false));
    }
    const receive = ({ data: check }: MessageEvent<Check>) => {
      isBusy.current = false;
      setLast({ definition, gate, check });
    };
    const request: CheckRequest = { definitionJson: printJson(definition ?? null), gate };
    isBusy.current = true;
    worker.current.addEventListener('message', receive, { once: true });
    worker.current.postMessage(request, []);
  }, [definition, gate, isChecking, last]);

  useEffect(
    () => () => {
      worker.current?.terminate();
      worker.current = undefined;
      isBusy.current = false;
    },
    [],
  );

  if (inline) return { check: inline, checked: definition, isChecking };
  return { check: last?.check ?? NO_FINDINGS, checked: last?.definition, isChecking };
}
