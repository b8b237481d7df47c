interface Node {
  id: string;
}

/** A definition whose nodes follow each other in a line. */
export function chain(...line: Node[]) {
  const edges = line.slice(1).map(({ id }, index) => ({ from: line[index]?.id, to: id }));
  return { nodes: line, edges };
}

/** Nodes that many tests need. */
export const nodes = {
  set: (target: string, value: unknown, id = 'set') => ({
    id,
    type: 'transform',
    config: { set: [{ target, value }] },
  }),

  atLeast: (minimum: number, id = 'minimum') => ({
    id,
    type: 'validate',
    config: { conditions: { field: 'total', op: 'gte', value: minimum }, message: 'Too small' },
  }),

  request: (url: string, config: object = {}, id = 'call') => ({
    id,
    type: 'http-request',
    config: { method: 'GET', url, saveAs: 'reply', ...config },
  }),
};
