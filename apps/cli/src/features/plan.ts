import { existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { draftPlan, type PlanOrder } from '@penstock/agents/planning/draft';
import { costInWords } from '@penstock/api';
import { readForPlanning } from '@penstock/worker';
import { RestateError } from '@restatedev/restate-sdk';
import { CliError } from '../failures';
import type { Output } from '../output/output';
import { counted } from '../output/text';
import { printYaml } from '../output/yaml';

export interface PlanOptions {
  features: string;
  model?: string;
  attempts: number;
  force?: boolean;
}

export async function plan(
  scenarioId: string,
  options: PlanOptions,
  output: Output,
): Promise<void> {
  const { features, model: modelRef, attempts, force } = options;
  const found = await scenarioIn(features, scenarioId);
  const file = join(features, found.planFile);
  if (existsSync(file) && !force) {
    throw new CliError(`${file} already exists. To replace it, add --force.`);
  }

  const refusals: string[][] = [];
  const order = { scenarioId, modelRef, attempts };
  const drafted = await draftPlan(found.library, {
    ...order,
    onRefused: (faults) => refusals.push(faults),
  }).catch((error: unknown) => {
    throw error instanceof RestateError ? new CliError(error.message) : error;
  });
  if (drafted.plan === undefined) {
    const faults = refusals.at(-1)?.join('\n');
    throw new CliError(
      `None of ${counted(attempts, 'draft')} passed the checks. The last:\n${faults}`,
    );
  }

  writeFileSync(file, printYaml(drafted.plan));
  const { warnings, costUsd } = drafted;
  const drafts = refusals.length + 1;
  output.result({ file, drafts, costUsd, warnings }, () => [
    `Wrote ${file}, after ${counted(drafts, 'draft')} for ${costInWords({ totalUsd: costUsd, spend: [] })}.`,
    ...warnings.map((warning) => `warning: ${warning}`),
    found.primary
      ? `${found.primary} runs in its place, unless execution.engine is "workflow".`
      : 'Read it: a worker that serves this folder runs it from now on.',
  ]);
}

/** Drafts a plan and writes nothing. */
export async function draftIn(features: string, order: PlanOrder) {
  return draftPlan((await scenarioIn(features, order.scenarioId)).library, order);
}

async function scenarioIn(features: string, scenarioId: string) {
  const found = await readForPlanning(resolve(features), scenarioId);
  if (found.fault !== undefined) throw new CliError(found.fault);
  return found;
}
