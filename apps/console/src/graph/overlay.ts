import { fullNodeId, stepTree, type StepBranch, type StepDocument } from '@penstock/api';
import { DENY } from '@penstock/graph';
import { toneOfStep, type Tone } from '../ui/tones';
import { duration } from '../ui/words';

export interface Mark {
  tone: Tone;
  /** Says in words what the colour does. */
  note: string;
  /** From 0 to 1, for how strongly the node is tinted. */
  heat?: number;
}

/** What is shown on top of a graph: a run's path, a diff or a measure. */
export interface Overlay {
  /** By the ids that history gives nodes. */
  nodes: Map<string, Mark>;
  /** By `edgeKey`. */
  edges: Map<string, Tone>;
  /** What has no mark fades. */
  fadesRest?: boolean;
}

export function edgeKey(fromFullId: string, branch: string | null | undefined, to: string): string {
  return JSON.stringify([fromFullId, branch ?? null, to]);
}

/** The way that a run took. */
export function pathOverlay(steps: readonly StepDocument[]): Overlay {
  const overlay: Overlay = { nodes: new Map(), edges: new Map(), fadesRest: true };
  const visits = new Map<string, number>();

  function mark(step: StepDocument): void {
    const id = fullNodeId(step);
    const count = (visits.get(id) ?? 0) + 1;
    visits.set(id, count);
    // A failure shows, however many other elements went well.
    if (overlay.nodes.get(id)?.tone === 'bad') return;
    const done = count > 1 ? `${count} times` : duration(step.durationMs);
    const note =
      step.branch === DENY
        ? 'denied'
        : step.status === 'SUCCEEDED'
          ? done
          : step.status.toLowerCase();
    overlay.nodes.set(id, { tone: toneOfStep(step), note });
  }

  function follow(branches: StepBranch[]): void {
    for (const [index, { step, elements }] of branches.entries()) {
      mark(step);
      for (const inner of elements.values()) follow(inner);
      const next = branches[index + 1]?.step.nodeId;
      if (next === undefined) continue;
      for (const branch of [step.branch, null]) {
        overlay.edges.set(edgeKey(fullNodeId(step), branch, next), 'good');
      }
    }
  }
  follow(stepTree(steps));
  return overlay;
}
