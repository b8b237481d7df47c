interface Node {
  id: string;
  [member: string]: unknown;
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

  wait: (durationMs: number, id = 'wait') => ({ id, type: 'wait', config: { durationMs } }),

  status: (name: string, config: object = {}, id = `status ${name}`) => ({
    id,
    type: 'set-status',
    config: { statusTag: 'info', name, ...config },
  }),

  emit: (eventType: string, config: object = {}, id = 'emit') => ({
    id,
    type: 'emit-event',
    config: { eventType, ...config },
  }),

  child: (pipeline: string, config: object = {}, id = 'child') => ({
    id,
    type: 'call-pipeline',
    config: { pipeline, saveAs: 'fromChild', ...config },
  }),

  post: (url: string, body: unknown = {}, id = 'post') => ({
    id,
    type: 'http-request',
    config: { method: 'POST', url, body },
  }),

  forEach: (definition: unknown, config: object = {}, id = 'each') => ({
    id,
    type: 'for-each',
    config: { items: 'items', as: 'item', definition, ...config },
  }),

  parallel: (definitions: unknown[], id = 'all') => ({
    id,
    type: 'parallel',
    config: {
      branches: definitions.map((definition, index) => ({ name: `b${index}`, definition })),
    },
  }),

  quota: (config: object = {}, id = 'quota') => ({
    id,
    type: 'quota',
    config: { name: 'orders', key: '{{customer}}', max: 5, window: '1h', ...config },
  }),

  request: (url: string, config: object = {}, id = 'call') => ({
    id,
    type: 'http-request',
    config: { method: 'GET', url, saveAs: 'reply', ...config },
  }),
};
