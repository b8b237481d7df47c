import { create } from '@bufbuild/protobuf';
import {
  concurrencyDocument,
  isGate,
  PipelineSchema,
  PipelineService,
  timestampOf,
  type UpdatePipelineRequest,
} from '@penstock/api';
import { definitionJsonSchema } from '@penstock/graph';
import { printJson } from '@penstock/json';
import {
  maskedFields,
  memberService,
  pageOf,
  readPage,
  requireEtag,
  type Database,
  type MemberCall,
} from '@penstock/service-kit';
import { type Limits } from '@penstock/validation';
import type { EntityManager } from 'typeorm';
import {
  getNumberedCandidate,
  getNumberedVersion,
  getPipeline,
  getVersion,
  listPipelines,
  listVersions,
  pipelineMessage,
  type PipelineRow,
} from '../catalog/pipelines';
import type { Change } from '../changes/change';
import type { Changes } from '../changes/changes';
import { once } from '../changes/idempotency';
import { listProblems } from '../code/store';
import { checkChange, checkDraft, type Draft } from '../pipelines/draft';
import { guardingGates } from '../pipelines/gate-guard';
import { rollBack } from '../pipelines/rollback';
import { createPipeline, deletePipeline, updatePipeline } from '../pipelines/save';
import { candidateHandlers } from './candidates';
import { answerWith } from './saved-pipeline';

const isCount = (cursor: string) => /^\d{1,9}$/.test(cursor);

export function pipelineHandlers(database: Database, changes: Changes, limits: Limits) {
  function reading<T>(
    call: MemberCall,
    reference: string,
    read: (sql: EntityManager, row: PipelineRow) => Promise<T>,
  ): Promise<T> {
    const { organizationId } = call.caller;
    return database.use(async (sql) =>
      read(sql, await getPipeline(sql, organizationId, reference)),
    );
  }

  function changing<T>(
    call: MemberCall,
    { pipeline, etag }: { pipeline: string; etag: string },
    write: (change: Change, row: PipelineRow) => Promise<T>,
  ): Promise<T> {
    return changes.commit(call, async (change) => {
      const row = await getPipeline(change.sql, call.caller.organizationId, pipeline);
      requireEtag(etag, row);
      return guardingGates(change.sql, row, () => write(change, row));
    });
  }

  return memberService(PipelineService, {
    ...candidateHandlers(database, changes, limits),

    createPipeline(request, call) {
      const { key, name, trigger, enabled, gate, index, definitionJson, testsJson } = request;
      const { organizationId } = call.caller;
      const concurrency = concurrencyDocument(request.concurrency);
      const draft = checkDraft(
        { key, name, trigger, enabled, gate, concurrency, index, definitionJson, testsJson },
        limits,
        isGate(request),
      );
      return changes.commit(call, (change) =>
        once(change, PipelineService.method.createPipeline, request, async () =>
          answerWith(
            change,
            draft,
            await guardingGates(change.sql, { organizationId, key }, () =>
              createPipeline(change, organizationId, draft),
            ),
          ),
        ),
      );
    },

    getPipeline: ({ pipeline }, call) =>
      reading(call, pipeline, async (sql, row) => {
        const { definition, tests } = await getVersion(sql, row);
        return { pipeline: pipelineMessage(row, definition, tests) };
      }),

    async listPipelines(request, call) {
      const { organizationId } = call.caller;
      const page = readPage(request);
      const rows = await database.use((sql) => listPipelines(sql, organizationId, page));
      const { items, nextPageToken } = pageOf(rows, page.size, ({ key }) => key);
      return { pipelines: items.map((row) => pipelineMessage(row)), nextPageToken };
    },

    updatePipeline(request, call) {
      const { id = '', key = '', etag = '' } = request.pipeline ?? {};
      const wanted = draftOf(request);
      return changing(call, { pipeline: id || key, etag }, async (change, row) => {
        const draft = await checkChange(change.sql, row, wanted, limits);
        return answerWith(change, draft, await updatePipeline(change, row, draft));
      });
    },

    deletePipeline: (request, call) =>
      changing(call, request, async (change, row) => {
        await deletePipeline(change, row);
        return { reviewId: change.reviewId };
      }),

    listPipelineVersions: (request, call) =>
      reading(call, request.pipeline, async (sql, row) => {
        const page = readPage(request, isCount);
        const rows = await listVersions(sql, row, page);
        const { items, nextPageToken } = pageOf(rows, page.size, ({ version }) => version);
        return { versions: items.map(versionMessage), nextPageToken };
      }),

    getPipelineVersion: ({ pipeline, version, candidateNumber }, call) =>
      reading(call, pipeline, async (sql, row) => ({
        version: candidateNumber
          ? { ...versionMessage(await getNumberedCandidate(sql, row, candidateNumber)), version: 0 }
          : versionMessage(await getNumberedVersion(sql, row, version)),
      })),

    rollbackPipeline: (request, call) =>
      changing(call, request, async (change, row) => {
        const { draft, saved } = await rollBack(change, row, request.version, limits);
        return answerWith(change, draft, saved);
      }),

    async listCodeProblems(request, { caller }) {
      const page = readPage(request, isCount);
      const rows = await database.use((sql) => listProblems(sql, caller.organizationId, page));
      const { items, nextPageToken } = pageOf(rows, page.size, ({ number }) => number);
      return { problems: items, nextPageToken };
    },

    getDefinitionSchema: () => ({ schemaJson: printJson(definitionJsonSchema()) }),
  });
}

function draftOf({ pipeline = create(PipelineSchema), updateMask }: UpdatePipelineRequest): Draft {
  const { key, name, trigger, enabled, held, gate, index, definitionJson, testsJson } = pipeline;
  const covers = maskedFields(updateMask, {
    key: key !== '',
    name: name !== '',
    trigger: trigger !== '',
    enabled,
    gate: gate !== undefined,
    concurrency: pipeline.concurrency !== undefined,
    held,
    index: Object.keys(index).length > 0,
    definition_json: definitionJson !== '',
    tests_json: testsJson !== '',
  });
  return {
    key: covers('key') ? key : undefined,
    name: covers('name') ? name : undefined,
    trigger: covers('trigger') ? trigger : undefined,
    enabled: covers('enabled') ? enabled : undefined,
    gate: covers('gate') ? (gate ?? null) : undefined,
    concurrency: covers('concurrency') ? concurrencyDocument(pipeline.concurrency) : undefined,
    held: covers('held') ? held : undefined,
    index: covers('index') ? index : undefined,
    testsJson: covers('tests_json') ? testsJson : undefined,
    definitionJson: covers('definition_json') ? definitionJson : undefined,
  };
}

function versionMessage(row: {
  version: number;
  definition?: string;
  createdBy: string;
  createdAt: Date;
}) {
  const { version, definition, createdBy, createdAt } = row;
  return { version, definitionJson: definition, createdBy, createdAt: timestampOf(createdAt) };
}
