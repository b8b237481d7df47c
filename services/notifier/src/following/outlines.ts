import type { IngestService, RunOutline } from '@penstock/api';
import type { Peer } from '@penstock/service-kit';

/** A run as history has it, which can be a little behind its events. */
export async function outlineOf(
  history: Peer<typeof IngestService>,
  run: { organizationId: string; runId: string },
): Promise<RunOutline | undefined> {
  const { organizationId, runId } = run;
  const { outlineJson } = await history(undefined, (client, options) =>
    client.outlineRun({ organizationId, runId }, options),
  );
  return outlineJson ? JSON.parse(outlineJson) : undefined;
}
