import { basename } from 'node:path';
import { create } from '@bufbuild/protobuf';
import {
  BUILT_IN_PIPELINES,
  checkedDefinition,
  CodeCatalogSchema,
  codeDefinitionSchema,
  codeNameSchema,
  invalidField,
  type CodeCatalog,
  type CodeDefinition,
  type CodeState,
  type RegisterCodeRequest,
  type UnservedFile,
} from '@penstock/api';
import { checked, parsePayload } from '@penstock/service-kit';
import { DEFAULT_LIMITS } from '@penstock/validation';
import { z } from 'zod';
import { pipelineMessage } from '../catalog/pipelines';
import type { Change } from '../changes/change';
import { saveServed, saveUnserved } from './save';
import { codePipelines, namesOfGraphs, saveProblems } from './store';

const MOST_PIPELINES = 1000;

export interface Offered {
  name: string;
  definition: CodeDefinition;
}

/** Makes an organization's code pipelines those of a build. No row is removed, so no history is. */
export async function registerCode(change: Change, request: RegisterCodeRequest) {
  const { sql } = change;
  const { organizationId, catalog = create(CodeCatalogSchema) } = request;
  const offered = offersIn(catalog);
  const inUse = await namesOfGraphs(
    sql,
    organizationId,
    offered.map(({ name }) => name),
  );
  const { accepted, refusals, refusedFiles } = refuse(offered, inUse);
  const stored = await codePipelines(sql, organizationId);

  for (const offer of accepted) {
    await saveServed(change, organizationId, offer, stored.get(offer.name));
    stored.delete(offer.name);
  }
  const unserved = [...refusedFiles, ...catalog.unserved];
  for (const { row, definition } of stored.values()) {
    await saveUnserved(change, row, standingOf(definition.file, unserved));
  }
  await saveProblems(sql, organizationId, [...refusals, ...catalog.problems]);

  const now = [...(await codePipelines(sql, organizationId)).values()];
  return {
    pipelines: now.map(({ row, definitionJson }) => pipelineMessage(row, definitionJson)),
    refusals,
  };
}

const offersRule = z
  .array(
    z.object({
      name: z.enum(BUILT_IN_PIPELINES).or(codeNameSchema),
      definition: codeDefinitionSchema,
    }),
  )
  .max(MOST_PIPELINES)
  .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, 'A name is repeated.');

function offersIn({ pipelines }: CodeCatalog): Offered[] {
  const parsed = pipelines.map(({ name, definitionJson }) => {
    try {
      return { name, definition: JSON.parse(definitionJson) };
    } catch {
      throw invalidField('pipelines', 'A definition is not JSON.');
    }
  });
  const offered = checked(z.object({ pipelines: offersRule }), { pipelines: parsed }).pipelines;
  for (const { definition } of offered) {
    if (definition.plan) {
      checkedDefinition(
        parsePayload(definition.plan, { field: 'definition', limits: DEFAULT_LIMITS }),
        DEFAULT_LIMITS,
      );
    }
  }
  return offered;
}

/** If a graph already has one of a scenario's names, the whole scenario is refused. */
function refuse(offered: Offered[], inUse: Set<string>) {
  const causes = new Map<string, string>();
  const refusals = offered
    .filter(({ name }) => inUse.has(name))
    .map(({ name, definition: { file, scenario } }) => {
      const message = `The name "${name}" is in use by a graph.`;
      causes.set(scenario, `${file}: ${message}`);
      return { file, line: 0, message, warning: false };
    });
  const refusedFiles = offered.flatMap(({ definition: { file, scenario } }) => {
    const cause = causes.get(scenario);
    return cause ? { file, cause, hidden: false } : [];
  });
  const accepted = offered.filter(({ definition }) => !causes.has(definition.scenario));
  return { accepted, refusals, refusedFiles };
}

/**
 * A file that does not load cannot say what it defines, so it is known by its name, even if moved.
 */
function standingOf(
  file: string,
  unserved: Omit<UnservedFile, '$typeName'>[],
): { state: CodeState; cause: string } {
  const there =
    unserved.find((each) => each.file === file) ??
    unserved.find((each) => basename(each.file) === basename(file));
  if (!there) return { state: 'gone', cause: `${file} is gone, or defines another name.` };
  return { state: there.hidden ? 'hidden' : 'broken', cause: there.cause.replaceAll('\0', '') };
}
