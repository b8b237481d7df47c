import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { knownContexts, type Library } from '@penstock/agents/files';
import {
  AGENT_PIPELINE,
  CYCLE_PIPELINE,
  MAIN_HANDLER,
  MEASURE_PIPELINE,
  type CodeDefinition,
} from '@penstock/api';
import type { LoadedPipeline } from '../protocol';
import { DEFAULTS_FILE } from './ownership';
import type { Scenario } from './survey';

const LONGEST_DESCRIPTION = 10_000;

export async function hashOf(
  folder: string,
  { file, primary, planFile }: Scenario,
): Promise<string> {
  const reading = [file, primary ?? planFile ?? []]
    .flat()
    .map((each) => readFile(join(folder, each)).catch(() => Buffer.alloc(0)));
  return hash('sha256', Buffer.concat(await Promise.all(reading)));
}

/** `file` is a pipeline's or, where there is no primary, the scenario's own. */
export function definitionOf(
  scenario: Scenario,
  file: string,
  { kind, handlers, opsSurface, hasMeasure }: LoadedPipeline,
  { definitionHash, reach }: Pick<CodeDefinition, 'definitionHash' | 'reach'>,
): CodeDefinition {
  const { id, primary, settings, body, onCodeChange, approvalExpiresInHours, plan } = scenario;
  const isCodeless = file === scenario.file;
  // An auxiliary has none of its scenario's triggers.
  const isMain = isCodeless || file === primary;
  const own = isMain ? settings : {};
  const { strict, schema = null } = own.inputSchema ?? {};
  return {
    kind,
    scenario: id,
    file,
    definitionHash,
    title: own.name ?? '',
    description: isMain ? (settings.description ?? body).slice(0, LONGEST_DESCRIPTION) : '',
    on: [...new Set(own.on)],
    schedule: own.schedule ?? null,
    targetKey: own.pipeline?.targetKey ?? null,
    // Runs that began on a primary which has been mislaid are kept, until it counts as gone.
    onCodeChange: isCodeless ? 'pause' : onCodeChange,
    chatSurface: settings.chatbot?.surface ?? undefined,
    opsSurface,
    approvalExpiresInHours,
    handlers: handlers.map((handler) =>
      handler.name === MAIN_HANDLER && !handler.form
        ? {
            ...handler,
            form: kind === 'workflow' || isCodeless ? schema : null,
            inputSchema: strict ? schema : null,
          }
        : handler,
    ),
    ...(isCodeless && { isDescribed: true, plan }),
    ...(reach?.length && { reach }),
    ...(own.loop && { loop: own.loop }),
    ...(isMain && hasMeasure && { measureAfterMs: own.measureAfter ?? 0 }),
  };
}

const BUILT_INS: Record<string, Pick<CodeDefinition, 'title' | 'description'>> = {
  [AGENT_PIPELINE]: {
    title: 'Agents',
    description: "Each run is an agent's turn, an answer in a chat, or a call of a tool from code.",
  },
  [MEASURE_PIPELINE]: {
    title: 'Measures',
    description:
      "Each run calls a scenario's measure for one of its runs, and records the numbers.",
  },
  [CYCLE_PIPELINE]: {
    title: 'Cycles',
    description:
      'Each run proposes a change to a graph, a scenario or a role, and has a person decide.',
  },
};

export function builtInDefinition(
  { name, kind, handlers }: LoadedPipeline,
  approvalExpiresInHours: number | undefined,
  library: Library,
): CodeDefinition {
  const contexts = knownContexts(library);
  const roles = library.roles.flatMap((role) =>
    'value' in role ? { name: role.name, file: role.file, loop: role.value.loop ?? undefined } : [],
  );
  return {
    kind,
    scenario: name,
    file: DEFAULTS_FILE,
    definitionHash: hash('sha256', name),
    title: name,
    description: '',
    ...BUILT_INS[name],
    ...(name === AGENT_PIPELINE && contexts.length > 0 && { contexts }),
    ...(name === AGENT_PIPELINE && roles.length > 0 && { roles }),
    on: [],
    schedule: null,
    targetKey: null,
    onCodeChange: 'pause',
    approvalExpiresInHours,
    handlers,
  };
}

/** Why a trigger or a schedule could not start it. */
export function startFaults({ kind, on, schedule, targetKey, handlers }: CodeDefinition): string[] {
  const starter = schedule ? 'a schedule' : on.length > 0 && 'triggers';
  if (!starter) return [];
  if (!handlers.some((handler) => handler.name === MAIN_HANDLER && !handler.private)) {
    return [`Its scenario has ${starter}, so it needs a public handler named "${MAIN_HANDLER}".`];
  }
  return kind === 'object' && !targetKey
    ? [
        `Its scenario has ${starter} and it is an object, so the scenario needs a pipeline.targetKey.`,
      ]
    : [];
}
