import { fields, type GetValueRequest, type SetValueRequest, type StepOrigin } from '@penstock/api';
import { checked, parsePayload, type Database, type MemberCall } from '@penstock/service-kit';
import type { Limits } from '@penstock/validation';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { SCRATCH_MS, scratchScope, writesToScratch } from '../../features/kv/dry-runs';
import type { KvQuota } from '../../features/kv/quota';
import { readValue, writeValue } from '../../features/kv/store';
import type { RunReader } from '../../runs/store/reader';
import type { Run } from '../../runs/store/run';
import type { Catalog } from '../../shared/catalog/catalog';
import { instantSchema } from './instants';
import { effectKeyOf, origins, redactorOfCall, runHasEnded } from './origins';

const keyRule = z.object({
  scope: fields.line(200).min(1),
  key: fields.line(500).min(1),
  expiresAtMs: instantSchema,
});

interface KvHelperDependencies {
  clock: () => number;
  database: Database;
  catalog: Catalog;
  reader: RunReader;
  kvQuota: KvQuota;
}

export function kvHelpers(
  { clock, database, catalog, reader, kvQuota }: KvHelperDependencies,
  limits: Limits,
) {
  const { originOf } = origins(reader);
  /**
   * These members of a run never change, so they are cached. The store checks that it is still
   * live.
   */
  const known = new LRUCache<string, Pick<Run, 'id' | 'organizationId' | 'spec'>>({ max: 500 });

  async function runOf(call: MemberCall, origin: StepOrigin | undefined) {
    const found = known.get(origin?.runId ?? '');
    if (found?.organizationId === call.caller.organizationId) return found;
    const { id, organizationId, spec } = (await originOf(call, origin)).run;
    known.set(id, { id, organizationId, spec });
    return { id, organizationId, spec };
  }

  return {
    async getValue(request: GetValueRequest, call: MemberCall) {
      const run = await runOf(call, request.origin);
      const { scope, key } = checked(keyRule, request);
      const read = async (within: string) => {
        const place = { organizationId: run.organizationId, runId: run.id, scope: within, key };
        const found = await readValue(database, place, new Date(clock()));
        if (!found) throw runHasEnded();
        return found.value ?? undefined;
      };
      const scratch = run.spec.isDry && (await read(scratchScope(run, scope)));
      return { valueJson: scratch ?? (await read(scope)) };
    },

    async setValue(request: SetValueRequest, call: MemberCall) {
      const run = await runOf(call, request.origin);
      const { expiresAtMs: expiresAt, ...name } = checked(keyRule, request);
      const { valueJson } = request;
      const parsed = valueJson ? parsePayload(valueJson, { field: 'value', limits }) : undefined;
      const redactor = await redactorOfCall(catalog, run, request);
      // The worker opens it, since only code reads these values.
      const value = valueJson ? (redactor?.note(parsed).seal(valueJson) ?? valueJson) : undefined;
      const key = effectKeyOf(run.id, request.origin);
      const effect = key ? { lineage: run.spec.effects.lineage, key } : undefined;
      const isScratch = await writesToScratch(reader, run);
      const scope = isScratch ? scratchScope(run, name.scope) : name.scope;
      const place = { organizationId: run.organizationId, runId: run.id, ...name, scope };
      // In a scratch scope, an empty value hides the real one.
      const change = isScratch
        ? { value: value ?? '', expiresAt: expiresAt ?? new Date(clock() + SCRATCH_MS), effect }
        : { value, expiresAt, effect };
      const write = () => writeValue(database, place, change);
      const isLive = await (value ? kvQuota.within(place, value, write) : write());
      if (!isLive) throw runHasEnded();
      return {};
    },
  };
}
