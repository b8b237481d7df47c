import type { Transport } from '@connectrpc/connect';
import type { Bus, Database, Directory, Outbox } from '@penstock/service-kit';
import type { Gate } from '../gate/gate';
import type { InlineRuns } from '../gate/inline-runs';
import type { Catalog } from '../shared/catalog/catalog';
import type { RequestSender } from '../shared/egress/sender';
import type { Quotas } from '../shared/quotas/quotas';

/** What both of the executor's roles are built on. */
export interface Base {
  registry: Transport;
  observability: Transport;
  directory: Directory;
  database: Database;
  bus: Bus;
  outbox: Outbox;
  catalog: Catalog;
  sender: RequestSender;
  quotas: Quotas;
  inlineRuns: InlineRuns;
  gate: Gate;
}
