import { notFound } from '@penstock/api';
import { Batcher, isHiddenFrom, type Database, type MemberCall } from '@penstock/service-kit';
import { validate as isUuid } from 'uuid';
import { runsById } from './rows';
import type { Run } from './run';

interface Reading {
  id: string;
  run?: Run | undefined;
}

/** Reads runs by id. Reads that come together share a query. */
export class RunReader {
  private readonly batcher: Batcher<Reading>;

  constructor(database: Database) {
    this.batcher = new Batcher(async (readings) => {
      const ids = readings.map(({ id }) => id);
      const runs = await database.use((sql) => runsById(sql, ids));
      const byId = new Map(runs.map((run) => [run.id, run]));
      for (const reading of readings) reading.run = byId.get(reading.id);
    });
  }

  async get(organizationId: string, id: string): Promise<Run> {
    const run = await this.find(organizationId, id);
    if (!run) throw notFound('durable run', id);
    return run;
  }

  /** The same for a user's call, which may be limited to the runs that its key has started. */
  async getFor(call: MemberCall, id: string): Promise<Run> {
    const run = await this.get(call.caller.organizationId, id);
    if (isHiddenFrom(call, run.spec)) throw notFound('durable run', id);
    return run;
  }

  /** A run's parent, that one's parent and so on, as far as they are retained. */
  async ancestorsOf({ organizationId, spec }: Run): Promise<Run[]> {
    const parent = spec.parent && (await this.find(organizationId, spec.parent.id));
    return parent ? [parent, ...(await this.ancestorsOf(parent))] : [];
  }

  async find(organizationId: string, id: string): Promise<Run | undefined> {
    const reading: Reading = { id: id.toLowerCase() };
    if (isUuid(id)) await this.batcher.add(reading);
    return reading.run?.organizationId === organizationId ? reading.run : undefined;
  }
}
