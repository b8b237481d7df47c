import { setImmediate } from 'node:timers/promises';
import {
  ApiError,
  APPLY_LIMITS,
  checkedDefinition,
  checkTests,
  invalid,
  invalidField,
  isGate,
  readResources,
  resourceLabel,
  type ConfigurationFile,
  type Resource,
  type ResourceOf,
} from '@penstock/api';
import { variablesIn } from '@penstock/graph';
import { printJson } from '@penstock/json';
import { parsePayload } from '@penstock/service-kit';
import { findViolations, type Limits } from '@penstock/validation';
import { checkSchedule } from '../schedules/check';
import { variableRule } from '../variables/save';
import { checkWebhook } from '../webhooks/check';
import { Faults } from './faults';

/** A resource as its file has it, past every check that needs nothing stored. */
export interface Wanted {
  path: string;
  resource: Resource;
  warnings: string[];
}

/** Gives what some files describe, by label, or refuses them with the faults of all. */
export async function readWanted(
  files: ConfigurationFile[],
  limits: Limits,
  now: Date,
): Promise<Map<string, Wanted>> {
  requireFew(files.length);
  const wanted = new Map<string, Wanted>();
  const faults = new Faults();
  for (const { path, contentJson } of files) {
    const resources = (await faults.of(path, () => resourcesIn(contentJson, limits))) ?? [];
    requireFew(wanted.size + resources.length);
    for (const resource of resources) {
      await faults.of(path, () => {
        const label = resourceLabel(resource);
        const other = wanted.get(label)?.path;
        if (other !== undefined) {
          throw invalidField(namingField(resource), `The ${label} is also in ${other}.`);
        }
        wanted.set(label, { path, ...check(resource, limits, now) });
      });
    }
    // Gates go on polling this process meanwhile.
    await setImmediate();
  }
  faults.refuseIfAny();
  return wanted;
}

function requireFew(count: number): void {
  if (count <= APPLY_LIMITS.resources) return;
  throw invalidField('', `One apply takes at most ${APPLY_LIMITS.resources} files or resources.`);
}

function resourcesIn(contentJson: string, limits: Limits): Resource[] {
  // A definition or an input has its own limit, which the members around it must not use up.
  const roomy = { ...limits, maxPayloadBytes: 2 * limits.maxPayloadBytes };
  const content = parsePayload(contentJson, { field: '', limits: roomy });
  const { resources, violations } = readResources(content);
  if (violations.length > 0) throw invalid(violations);
  return resources;
}

function namingField(resource: Resource): string {
  if (resource.kind === 'variable') return `values.${resource.name}`;
  return 'key' in resource ? 'key' : 'name';
}

function check(resource: Resource, limits: Limits, now: Date): Omit<Wanted, 'path'> {
  switch (resource.kind) {
    case 'graph':
      checkTests(resource.tests);
      return checkGraph(resource, limits);
    case 'schedule': {
      const inputJson = printJson(resource.input);
      const { cron, timezone } = checkSchedule({ ...resource, inputJson }, limits, now);
      const warnings = variablesIn(resource.input).map(
        (name) => `Only graphs read variables, so the input has {{vars.${name}}} as it is written.`,
      );
      return { resource: { ...resource, cron, timezone }, warnings };
    }
    case 'webhook':
      checkWebhook(resource);
      break;
    case 'variable': {
      const [fault] = findViolations(variableRule, resource);
      if (fault) throw invalidField(namingField(resource), fault.message);
      break;
    }
    case 'connection':
  }
  return { resource, warnings: [] };
}

/** A fault's path starts at the top of the file. */
function checkGraph(graph: ResourceOf<'graph'>, limits: Limits): Omit<Wanted, 'path'> {
  try {
    const { definition, warnings } = checkedDefinition(
      parsePayload(printJson(graph.definition), { field: 'definition', limits }),
      limits,
      { gate: isGate(graph) },
    );
    return { resource: { ...graph, definition }, warnings };
  } catch (error) {
    if (!(error instanceof ApiError) || error.violations.length === 0) throw error;
    throw invalid(
      error.violations.map(({ path, message }) => ({
        path: path === 'definition' ? path : `definition.${path}`,
        message,
      })),
    );
  }
}
