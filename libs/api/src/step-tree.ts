import type { StepDocument } from './run-document';

/** A step, with the steps that it ran for each of its elements or branches. */
export interface StepBranch {
  step: StepDocument;
  /** Its index in the run's steps. */
  position: number;
  elements: Map<number, StepBranch[]>;
}

/** A step's node as metrics name it: inside another node, "<that one's id>/<the node's id>". */
export function fullNodeId({ nodeId, within }: Pick<StepDocument, 'nodeId' | 'within'>): string {
  return within ? `${within.nodeId}/${nodeId}` : nodeId;
}

/** A run lists the steps of a nested graph straight after the step that ran it. This nests them in it. */
export function stepTree(steps: readonly StepDocument[]): StepBranch[] {
  const top: StepBranch[] = [];
  const open: StepBranch[] = [];
  for (const [position, step] of steps.entries()) {
    const { within } = step;
    const depth = open.findLastIndex((each) => fullNodeId(each.step) === within?.nodeId);
    const branch = { step, position, elements: new Map() };
    const parent = open[depth];
    open.splice(depth + 1, Infinity, branch);
    if (!parent || !within) top.push(branch);
    else if (parent.elements.has(within.index)) parent.elements.get(within.index)?.push(branch);
    else parent.elements.set(within.index, [branch]);
  }
  return top;
}
