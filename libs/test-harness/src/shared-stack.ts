import { Code, ConnectError } from '@connectrpc/connect';
import { ChannelService, DurableRunService, ScheduleService } from '@penstock/api';
import type { DevFile } from '@penstock/local-stack';
import { Pool } from 'pg';
import { inject } from 'vitest';
import { BaseStack } from './base-stack';
import type { Signing } from './fakes/issuer';
import { Tenant } from './tenant';

/** A loopback address that the shared stack's egress guard refuses. It allows only 127.0.0.1. */
export const UNLISTED_ADDRESS = '127.0.0.2';

interface SharedStackDescription {
  home: string;
  dev: DevFile;
  env: Record<string, string>;
  signing: Signing;
}

declare module 'vitest' {
  export interface ProvidedContext {
    sharedStack?: SharedStackDescription;
  }
}

export function describeSharedStack(): SharedStackDescription {
  const description = inject('sharedStack');
  if (description) return description;
  throw new Error(
    'This suite has no shared stack. Ask for one with { own: true }, or name the file *.integration.test.ts.',
  );
}

/** One test file's view of the stack that `global-setup.ts` has started for all of them. */
export class SharedStack extends BaseStack {
  private readonly description = describeSharedStack();

  /** Postgres stays up, so the file's queries can share connections. */
  private readonly pool = new Pool({ connectionString: this.description.dev.databaseUrl, max: 2 });

  private readonly organizations: Tenant['organization'][] = [];

  override noteOrganization(organization: Tenant['organization']): void {
    this.organizations.push(organization);
  }

  get dev(): DevFile {
    return this.description.dev;
  }

  protected get home(): string {
    return this.description.home;
  }

  protected get env(): Record<string, string> {
    return this.description.env;
  }

  override async sql<Row extends object>(text: string, values: unknown[] = []): Promise<Row[]> {
    return (await this.pool.query<Row>(text, values)).rows;
  }

  override async close(): Promise<void> {
    await this.stopBackgroundWork();
    await this.pool.end();
    await super.close();
  }

  /**
   * Schedules, channels and live runs would otherwise go on for the rest of the suite, and call
   * ports that another file's fakes may have taken by then.
   */
  private async stopBackgroundWork(): Promise<void> {
    const forEachRow = async (
      query: string,
      stop: (owner: Tenant, id: string) => Promise<unknown>,
    ) => {
      const rows = await this.sql<{ organization_id: string; id: string }>(
        `select * from (${query}) as found where organization_id::text = any($1)`,
        [this.organizations.map(({ id }) => id)],
      );
      const stopping = this.organizations.map(async (organization) => {
        const theirs = rows.filter((row) => row.organization_id === organization.id);
        if (theirs.length === 0) return;
        // The test may have revoked the key that it had.
        const owner = await new Tenant(this, organization, '').withKey({ role: 'owner' });
        await Promise.all(theirs.map(({ id }) => stop(owner, id)));
      });
      await Promise.all(stopping);
    };
    await forEachRow('select distinct organization_id from registry.schedules', (owner) =>
      owner.client(ScheduleService).setScheduleBrake({ braked: true }),
    );
    await forEachRow('select organization_id, name as id from notifier.channels', (owner, name) =>
      owner.client(ChannelService).deleteChannel({ name }),
    );
    await forEachRow(
      'select organization_id, id from executor.runs where stage is not null',
      (owner, id) => owner.client(DurableRunService).killRun({ id }).catch(ignoreEndedRun),
    );
  }
}

function ignoreEndedRun(error: unknown): void {
  const { code } = ConnectError.from(error);
  if (code !== Code.FailedPrecondition && code !== Code.NotFound) throw error;
}
