import type { IncomingHttpHeaders } from 'node:http';
import { LRUCache } from 'lru-cache';
import { LARGE_BODY_BYTES, overloaded, type LoadControl } from '../load/load-control';
import type { Metrics } from '../telemetry/metrics';
import { restErrorReply, type FixedReply } from './replies';
import { rpcErrorReplies } from './unary';

const API_PATH = /^\/(?:api\/|penstock\.)/;

/**
 * Refuses the calls of a tenant that is full from their headers alone. Under overload most calls are
 * refused, and the usual way, with its check of the key, its span and its error, would leave no time
 * to serve the others.
 */
export class Shedding {
  /** The tenants of the credentials that have lately been refused in the usual way. */
  private readonly tenants = new LRUCache<string, string>({ max: 1000, ttl: 5000 });
  private readonly rest = restErrorReply(overloaded('member'));
  private readonly rpc = rpcErrorReplies(overloaded('member'));

  constructor(
    private readonly control: LoadControl,
    private readonly metrics: Pick<Metrics, 'overloaded'>,
  ) {}

  noteRefusal(header: (name: string) => string | undefined, tenant: string): void {
    this.tenants.set(`${header('authorization')} ${header('penstock-organization')}`, tenant);
  }

  /** Gives the reply to a call that is to be refused. */
  refusalOf(path: string, headers: IncomingHttpHeaders): FixedReply | undefined {
    if (this.tenants.size === 0) return undefined;
    const { authorization, 'penstock-organization': organization } = headers;
    const tenant = this.tenants.get(`${authorization} ${organization?.toString()}`);
    if (tenant === undefined || !this.control.isFull(tenant) || !API_PATH.test(path)) {
      return undefined;
    }
    // The rest of a large body has to be discarded slowly.
    if (Number(headers['content-length']) > LARGE_BODY_BYTES) return undefined;
    const reply = path.startsWith('/api/') ? this.rest : this.rpc.get(headers['content-type']);
    if (reply) this.metrics.overloaded.inc();
    return reply;
  }
}
