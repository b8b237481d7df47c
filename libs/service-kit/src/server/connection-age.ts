import type { NodeRequest, NodeResponse } from './listener';

/**
 * Each connection is retired up to this share early, so that those which were opened together do
 * not all reconnect together.
 */
const JITTER = 0.1;

/**
 * Gives a function that ends a call's connection, once its calls are done, if it is old. The client
 * then looks the service up again, and so finds new replicas.
 */
export function retiringAfter(maxAgeMs: number) {
  const retirements = new WeakMap<object, number>();

  function isOld(connection: object): boolean {
    const now = performance.now();
    const retiresAt = retirements.get(connection);
    if (retiresAt !== undefined) return now >= retiresAt;
    retirements.set(connection, now + maxAgeMs * (1 - JITTER * Math.random()));
    return false;
  }

  return (request: NodeRequest, response: NodeResponse): void => {
    // An Ingress follows the replicas by itself, and cannot repeat a call that crosses a GOAWAY.
    if (request.headers['x-forwarded-for']) return;
    if (!('stream' in request)) {
      if (isOld(request.socket)) response.setHeader('connection', 'close');
      return;
    }
    const { session } = request.stream;
    if (session && isOld(session)) session.close();
  };
}
