import { isSigned, sign, SIGNATURE_HEADER } from '@penstock/restate';
import type { RestateClient } from '@penstock/restate/client';
import { invocationRows, type InvocationRow } from '@penstock/restate/tables';
import { Batcher } from '@penstock/service-kit';

interface Lookup {
  id: string;
  row?: InvocationRow | undefined;
}

interface GraphRun {
  id: string;
  organizationId: string;
}

const textOf = ({ id, organizationId }: GraphRun) => `graph/${organizationId}/${id}`;

/**
 * Tells the invocations that the executor has started from those that a worker has. A signature is
 * the quick way. An invocation that has waited through an upgrade or a change of the service key
 * has no valid one, and then Restate is asked who its caller was.
 */
export class Provenance {
  private readonly lookups: Batcher<Lookup>;

  constructor(
    private readonly serviceKey: string,
    restate: RestateClient,
  ) {
    this.lookups = new Batcher(async (lookups) => {
      const rows = await invocationRows(
        restate,
        lookups.map(({ id }) => id),
      );
      for (const lookup of lookups) lookup.row = rows.get(lookup.id);
    });
  }

  /** An organization's workers get this key. It signs nothing for a graph, or for another organization. */
  signingKeyOf(organizationId: string): string {
    return sign(this.serviceKey, `worker/${organizationId}`);
  }

  headersForWorker(organizationId: string, signed: string) {
    return { [SIGNATURE_HEADER]: sign(this.signingKeyOf(organizationId), signed) };
  }

  headersForGraph(run: GraphRun) {
    return { [SIGNATURE_HEADER]: sign(this.serviceKey, textOf(run)) };
  }

  async isOwnGraphRun(
    run: GraphRun,
    { id, headers }: { id: string; headers: ReadonlyMap<string, string> },
  ): Promise<boolean> {
    if (isSigned(this.serviceKey, textOf(run), headers.get(SIGNATURE_HEADER))) return true;
    return isFromExecutor(await this.invocation(id));
  }

  /** What Restate itself has recorded of an invocation, which no worker can forge. */
  async invocation(id: string): Promise<InvocationRow | undefined> {
    const lookup: Lookup = { id };
    await this.lookups.add(lookup);
    return lookup.row;
  }
}

/** An invocation with no caller came through Restate's ingress, which only Penstock's services reach. */
export function isFromExecutor(row: InvocationRow | undefined): boolean {
  return row !== undefined && row.caller === undefined;
}
