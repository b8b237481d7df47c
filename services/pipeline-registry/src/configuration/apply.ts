import { isDeepStrictEqual } from 'node:util';
import {
  fileContent,
  inFile,
  invalid,
  permissionDenied,
  resourceLabel,
  resourceName,
  type Resource,
} from '@penstock/api';
import { shortForm, variablesReadBy } from '@penstock/graph';
import { printJson } from '@penstock/json';
import type { EntityManager } from 'typeorm';
import { GateGuard } from '../pipelines/gate-guard';
import { triggerWarnings } from '../pipelines/warnings';
import { Faults } from './faults';
import { saveResource, type Saved, type Saving } from './save';
import { readStored, type Stored } from './stored';
import type { Wanted } from './wanted';

/** A schedule follows the graph that it runs. */
const ORDER: Resource['kind'][] = ['variable', 'connection', 'graph', 'webhook', 'schedule'];

interface Step extends Wanted {
  action: 'create' | 'update' | 'prune';
  before?: Resource | undefined;
}

interface Options {
  prune: boolean;
  permissions: readonly string[];
}

/** Makes an organization match what is wanted. If this throws, its transaction must be undone. */
export async function apply(saving: Saving, wanted: Map<string, Wanted>, options: Options) {
  const { sql, call } = saving.change;
  const stored = await readStored(sql, saving.organizationId);
  const changes = stepsTowards(wanted, stored);
  const { pruned, kept } = pruning(options.prune ? stored : new Map(), wanted);
  requireMayChange(changes, options.permissions);

  const gates = await GateGuard.before(sql, saving.organizationId);
  const faults = new Faults();
  const done: (Step & Saved)[] = [];
  for (const step of [...changes, ...pruned]) {
    call.signal().throwIfAborted();
    const { path, resource, before } = step;
    const saved = await faults.of(path || resourceLabel(resource), () =>
      saveResource(saving, resource, { isNew: !before }),
    );
    done.push({ ...step, ...saved });
  }
  faults.refuseIfAny();
  // Calls are judged once all is saved, so that a gate and what it calls can change together.
  const broken = (await gates.broken()).map(({ key, violation }) => {
    const file = [...wanted.values()].find(
      ({ resource }) => resource.kind === 'graph' && resource.key === key,
    );
    return file
      ? inFile(file.path, { ...violation, path: `definition.${violation.path}` })
      : { ...violation, path: `graph "${key}"` };
  });
  if (broken.length > 0) throw invalid(broken);

  const warnings = [...(await warningsOf(sql, done)), ...unsetVariables(wanted, stored)];
  return {
    changes: done.map(({ action, path, resource, before, endpoint }) => ({
      resource: resourceName(resource),
      action,
      path,
      beforeJson: before && printJson(fileContent(before)),
      afterJson: printJson(fileContent(resource)),
      ...endpoint,
    })),
    reviewId: saving.change.reviewId,
    unchanged: wanted.size - changes.length,
    kept: kept.map(resourceName),
    warnings: warnings.map((warning) => warning.toWellFormed()),
  };
}

/** A file with `steps` says nothing of the order in which the stored edges are listed. */
function contentOf(resource: Resource) {
  return fileContent(
    resource.kind === 'graph'
      ? { ...resource, definition: shortForm(resource.definition) }
      : resource,
  );
}

function stepsTowards(wanted: Map<string, Wanted>, stored: Map<string, Stored>): Step[] {
  const steps = [...wanted].flatMap(([label, each]): Step[] => {
    const before = stored.get(label)?.resource;
    if (before && isDeepStrictEqual(contentOf(before), contentOf(each.resource))) return [];
    return [{ ...each, before, action: before ? 'update' : 'create' }];
  });
  const rank = ({ resource }: Step) => ORDER.indexOf(resource.kind);
  return steps.toSorted((left, right) => rank(left) - rank(right));
}

/** Sorts what is in force without a file into what is to be disabled, and what stays. */
function pruning(stored: Map<string, Stored>, wanted: Map<string, Wanted>) {
  const pruned: Step[] = [];
  const kept: Resource[] = [];
  for (const [label, { resource: before, runsCode }] of stored) {
    if (wanted.has(label) || ('enabled' in before && !before.enabled)) continue;
    if ('enabled' in before && !runsCode) {
      const resource = { ...before, enabled: false };
      pruned.push({ action: 'prune', path: '', before, resource, warnings: [] });
    } else kept.push(before);
  }
  return { pruned, kept };
}

/** Connections that match their files need no more than the rest, so an editor's key can apply. */
function requireMayChange(steps: Step[], permissions: readonly string[]): void {
  const step = steps.find(({ resource }) => resource.kind === 'connection');
  if (!step || permissions.includes('secret:write')) return;
  throw permissionDenied(
    `${step.path}: To ${step.action} the ${resourceLabel(step.resource)} needs the permission secret:write.`,
  );
}

/** Triggers are judged once all is saved, so that graphs can swap theirs. */
async function warningsOf(sql: EntityManager, done: (Step & Saved)[]): Promise<string[]> {
  const all = [];
  for (const { path, warnings, pipeline } of done) {
    const ofTrigger = pipeline ? await triggerWarnings(sql, pipeline) : [];
    all.push(...[...warnings, ...ofTrigger].map((warning) => `${path}: ${warning}`));
  }
  return all;
}

function unsetVariables(wanted: Map<string, Wanted>, stored: Map<string, Stored>): string[] {
  const isUnset = (name: string) => {
    const label = resourceLabel({ kind: 'variable', name, value: '' });
    return !wanted.has(label) && !stored.has(label);
  };
  return [...wanted.values()].flatMap(({ path, resource }) =>
    resource.kind === 'graph' && resource.enabled
      ? [...new Set(variablesReadBy([resource.definition, resource.concurrency?.keyFrom ?? null]))]
          .filter(isUnset)
          .map((name) => `${path}: This reads {{vars.${name}}}, which is not set.`)
      : [],
  );
}
