import type { Demands, PipelineCall } from './gate';

/** The longest chain of calls from a gate. */
const DEEPEST_CALL = 16;

/** A pipeline as a gate that calls it sees it. `graph` is unset for code. */
export interface Callable {
  key: string;
  enabled: boolean;
  graph: Demands | undefined;
}

export interface CallFault {
  /** The gate's own node that leads to the fault. */
  call: PipelineCall;
  /** Completes "The gate …". */
  message: string;
}

/**
 * Finds all that a gate calls, directly or not, under the names by which it is called. A gate can call
 * only enabled graphs that could be gates themselves, and no chain of calls may come back on itself.
 */
export async function findCallees<Found extends Callable>(
  gate: { key: string | undefined; graph: Demands },
  find: (name: string) => Promise<Found | undefined>,
): Promise<{ callees: Map<string, Found> } | { fault: CallFault }> {
  const callees = new Map<string, Found>();
  const heights = new Map<string, number>();

  /** Gives a fault, or else the length of the longest chain that starts with this call. */
  async function visit(name: string, chain: string[]): Promise<string | number> {
    const callee = callees.get(name) ?? (await find(name));
    const onward = [...chain, callee?.key ?? name];
    const fault = (what: string) =>
      `${onward.map((key) => `calls "${key}"`).join(', which ')}, ${what}`;
    if (!callee) return fault('which does not exist');
    if (callee.key === gate.key || chain.includes(callee.key)) {
      return fault('and so the calls form a cycle');
    }
    if (!callee.graph) return fault('which is code, and so runs only in durable runs');
    if (!callee.enabled) return fault('which is disabled');
    const { durableNode, calls } = callee.graph;
    if (durableNode) {
      return fault(
        `whose node "${durableNode.id}" is a ${durableNode.type}, which runs only in durable runs`,
      );
    }
    let height = heights.get(name) ?? 1;
    if (chain.length + height > DEEPEST_CALL) {
      return fault(`and so nests calls more than ${DEEPEST_CALL} deep`);
    }
    for (const { pipeline } of callees.has(name) ? [] : calls) {
      const below = await visit(pipeline, onward);
      if (typeof below === 'string') return below;
      height = Math.max(height, below + 1);
    }
    callees.set(name, callee);
    heights.set(name, height);
    return height;
  }

  for (const call of gate.graph.calls) {
    const message = await visit(call.pipeline, []);
    if (typeof message === 'string') return { fault: { call, message } };
  }
  return { callees };
}
