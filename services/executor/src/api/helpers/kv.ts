import { fields, type GetValueRequest, type SetValueRequest } from '@penstock/api';
import { checked, parsePayload, type Database, type MemberCall } from '@penstock/service-kit';
import type { Limits } from '@penstock/validation';
import { z } from 'zod';
import { SCRATCH_MS, scratchScope, writesToScratch } from '../../features/kv/dry-runs';
import { readValue, writeValue } from '../../features/kv/store';
import type { RunReader } from '../../runs/store/reader';
import { instantSchema } from './instants';
import { origins } from './origins';

const keyRule = z.object({
  scope: fields.line(200).min(1),
  key: fields.line(500).min(1),
  expiresAtMs: instantSchema,
});

interface KvHelperDependencies {
  clock: () => number;
  database: Database;
  reader: RunReader;
}

export function kvHelpers({ clock, database, reader }: KvHelperDependencies, limits: Limits) {
  const { originOf } = origins(reader);

  return {
    async getValue(request: GetValueRequest, call: MemberCall) {
      const { run } = await originOf(call, request.origin);
      const place = { organizationId: run.organizationId, ...checked(keyRule, request) };
      const read = (scope: string) => readValue(database, { ...place, scope }, new Date(clock()));
      const scratch = run.spec.isDry && (await read(scratchScope(run, place.scope)));
      return { valueJson: scratch ?? (await read(place.scope)) };
    },

    async setValue(request: SetValueRequest, call: MemberCall) {
      const { run, key } = await originOf(call, request.origin);
      const { expiresAtMs: expiresAt, ...name } = checked(keyRule, request);
      const value = request.valueJson || undefined;
      if (value) parsePayload(value, { field: 'value', limits });
      const effect = key ? { lineage: run.spec.effects.lineage, key } : undefined;
      const place = { organizationId: run.organizationId, ...name };
      if (await writesToScratch(reader, run)) {
        // An empty value hides the real one.
        await writeValue(
          database,
          { ...place, scope: scratchScope(run, place.scope) },
          { value: value ?? '', expiresAt: expiresAt ?? new Date(clock() + SCRATCH_MS), effect },
        );
      } else await writeValue(database, place, { value, expiresAt, effect });
      return {};
    },
  };
}
