import {
  fields,
  resourceSchema,
  type OpenResourceRequest,
  type ReadResourceRequest,
  type WatchResourceRequest,
} from '@penstock/api';
import { parseJson, printJson } from '@penstock/json';
import { checked, isSealed, type Database, type MemberCall } from '@penstock/service-kit';
import { z } from 'zod';
import { cursorAt, filedAs, readEvents, watchResource } from '../../features/resources/store';
import type { RunReader } from '../../runs/store/reader';
import type { Catalog } from '../../shared/catalog/catalog';
import { instantSchema } from './instants';
import { origins } from './origins';

const names = z.array(fields.line(500)).max(100);
const filedResource = resourceSchema.transform(filedAs);
const openRule = z.object({ resource: filedResource, sinceMs: instantSchema });
const queryRule = z.object({
  resource: filedResource,
  cursor: z.string().regex(/^\d{1,18}$/),
  untilMs: instantSchema,
  authors: names,
  ignoredAuthors: names,
});

interface ResourceHelperDependencies {
  database: Database;
  catalog: Catalog;
  reader: RunReader;
}

/** The helpers behind a wait on a resource. */
export function resourceHelpers({ database, catalog, reader }: ResourceHelperDependencies) {
  const { originOf, stepOf } = origins(reader);

  async function queryOf(call: MemberCall, request: WatchResourceRequest | ReadResourceRequest) {
    const { run, index } = await stepOf(call, request.origin);
    const { untilMs: until, ...query } = checked(queryRule, request.query);
    return { ...query, until, organizationId: run.organizationId, runId: run.id, step: index };
  }

  return {
    async openResource(request: OpenResourceRequest, call: MemberCall) {
      const { organizationId } = (await originOf(call, request.origin)).run;
      const { resource, sinceMs: since } = checked(openRule, request);
      return {
        cursor: await database.use((sql) => cursorAt(sql, organizationId, resource, since)),
      };
    },

    async watchResource(request: WatchResourceRequest, call: MemberCall) {
      const query = await queryOf(call, request);
      return { ready: await database.transaction((sql) => watchResource(sql, query)) };
    },

    async readResource(request: ReadResourceRequest, call: MemberCall) {
      const query = await queryOf(call, request);
      const { events, cursor } = await database.use((sql) => readEvents(sql, query));
      const opener = events.some(({ payload }) => isSealed(payload))
        ? await catalog.redactors.of(query.organizationId)
        : undefined;
      const opened = events.map((event) => ({
        ...event,
        payload: parseJson(opener?.open(event.payload) ?? event.payload),
      }));
      return { eventsJson: opener?.sealJson(opened) ?? printJson(opened), cursor };
    },
  };
}
