import { Code } from '@connectrpc/connect';
import { ApiError } from '@penstock/api';
import {
  readConfig,
  repeat,
  setting,
  type Database,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';
import { QUEUED_STAGES, stageSql } from '../store/stages';

const COUNT_INTERVAL_MS = 5000;
/** An organization that seems full is counted again, but no more often than this. */
const RECOUNT_MS = 500;

/** How many runs each organization has queued. Other replicas add to it between the counts. */
export class Backlog {
  private readonly limit: number;
  private readonly counting: Loop;
  private queued = new Map<string, number>();
  private latest: { at: number; done: Promise<void> } | undefined;

  constructor(
    private readonly context: ServiceContext,
    private readonly database: Database,
  ) {
    this.limit = readConfig(context.env, {
      PENSTOCK_MAX_QUEUED_RUNS: setting.integer(),
    }).PENSTOCK_MAX_QUEUED_RUNS;
    const options = { task: 'count queued runs', log: context.log, pauseMs: COUNT_INTERVAL_MS };
    this.counting = repeat(options, async () => {
      if (database.isOpen) await this.recount();
      return 'later';
    });
  }

  /** Refuses work from outside. What runs give rise to is never refused, since it would be lost. */
  async requireRoom(organizationId: string, eventId?: string): Promise<void> {
    if (!(await this.isFull(organizationId))) return;
    // A repeat adds nothing, and a refusal would tell its sender that it was never taken.
    if (eventId && (await this.hasEvent(organizationId, eventId))) return;
    const message = `The organization has reached its limit of ${this.limit} queued runs.`;
    throw new ApiError(Code.ResourceExhausted, message, { reason: 'QUEUE_FULL' });
  }

  async isFull(organizationId: string): Promise<boolean> {
    const seemsFull = () => (this.queued.get(organizationId) ?? 0) >= this.limit;
    if (seemsFull()) await this.recount();
    return seemsFull();
  }

  /** Until the next count, this can miss what other replicas have queued. */
  hasQueued(organizationId: string): boolean {
    return this.queued.has(organizationId);
  }

  noteQueued(organizationId: string): void {
    this.queued.set(organizationId, (this.queued.get(organizationId) ?? 0) + 1);
  }

  close(): Promise<void> {
    return this.counting.close();
  }

  private async hasEvent(organizationId: string, id: string): Promise<boolean> {
    const rows = await this.database.query(
      'select from events where organization_id = $1 and id = $2',
      [organizationId, id],
    );
    return rows.length > 0;
  }

  private recount(): Promise<void> {
    const at = performance.now();
    if (!this.latest || at - this.latest.at >= RECOUNT_MS) this.latest = { at, done: this.count() };
    return this.latest.done;
  }

  private async count(): Promise<void> {
    const rows = await this.database.query<{ id: string; runs: number }>(
      `select organization_id as id, count(*)::int as runs from runs
       where stage in (${stageSql(...QUEUED_STAGES, 'dispatching')}) group by 1`,
    );
    const [deadLetters] = await this.database.query<{ open: number }>(
      `select count(*)::int as open from runs where dead_letter = 'OPEN'`,
    );
    this.queued = new Map(rows.map(({ id, runs }) => [id, runs]));

    const { name: service, metrics } = this.context;
    const total = rows.reduce((sum, { runs }) => sum + runs, 0);
    metrics.backlog.set({ service, backlog: 'queued_runs' }, total);
    metrics.backlog.set({ service, backlog: 'dead_letters' }, deadLetters?.open ?? 0);
  }
}
