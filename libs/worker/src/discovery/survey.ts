import { basename, dirname } from 'node:path';
import { LIFECYCLE_EVENTS, type CodeChangePolicy } from '@penstock/api';
import { unknownName } from '@penstock/graph';
import { fault, readDocument, warning, type Problem } from './documents';
import { featureOf, ownerOf, PIPELINE, SCENARIO, stemOf } from './ownership';
import {
  featureSettings,
  folderSettings,
  scenarioSettings,
  type ScenarioSettings,
} from './settings';

const DEFAULTS_FILE = 'penstock.yaml';

/** A scenario with code, as its files say without running any. */
export interface Scenario {
  id: string;
  file: string;
  settings: ScenarioSettings;
  description: string;
  onCodeChange: CodeChangePolicy;
  approvalExpiresInHours?: number | undefined;
  primary: string | undefined;
  /** Its pipeline files, the primary first. */
  files: string[];
  /** Any of these keeps it from being served. */
  faults: Problem[];
}

export interface Unserved {
  file: string;
  cause: string;
  hidden: boolean;
}

export interface Survey {
  scenarios: Scenario[];
  eventFiles: string[];
  /** The pipeline files that belong to none of those scenarios. */
  unserved: Unserved[];
  problems: Problem[];
}

export function hasCode(sources: string[]): boolean {
  return sources.some((file) => file.endsWith(SCENARIO) || file.endsWith(PIPELINE));
}

/** Finds what a features folder holds. `sources` are its files, in order. */
export async function survey(folder: string, sources: string[]): Promise<Survey> {
  const { policy, ...defaults } = await readDefaults(folder, sources);
  const features = await readFeatures(folder, sources);
  const result: Survey = {
    scenarios: [],
    eventFiles: [],
    unserved: [],
    problems: [...defaults.problems, ...features.flatMap(({ problems }) => problems)],
  };
  const over = (file: string) => features.filter(({ prefix }) => file.startsWith(prefix));
  const isHidden = (file: string) => over(file).some(({ settings }) => settings?.enabled === false);
  const shown = sources.filter((file) => !isHidden(file));
  const scenarioFiles = shown.filter((file) => file.endsWith(SCENARIO));
  const pipelineFiles = sources.filter((file) => file.endsWith(PIPELINE));
  result.eventFiles = shown.filter((file) => /\.events?\.ts$/.test(file));

  const owned = new Map(scenarioFiles.map((file): [string, string[]] => [file, []]));
  for (const file of pipelineFiles) {
    const owner = ownerOf(file, scenarioFiles, pipelineFiles);
    if (isHidden(file)) {
      result.unserved.push({ file, cause: 'Its feature is not enabled.', hidden: true });
    } else if (owner) owned.get(owner)?.push(file);
    else {
      const cause = `It belongs to no scenario. Add ${stemOf(file)}${SCENARIO} to its feature.`;
      result.problems.push(fault(file, cause));
      result.unserved.push({ file, cause: `${file}: ${cause}`, hidden: false });
    }
  }

  for (const [file, files] of owned) {
    const scenario = await readScenario(folder, file, files, result);
    scenario.onCodeChange = scenario.settings.execution?.onCodeChange ?? policy;
    scenario.approvalExpiresInHours = defaults.expiry;
    scenario.faults.push(
      ...over(file).flatMap(({ problems }) => problems.filter((each) => !each.warning)),
    );
    chooseEngine(scenario, sources, result);
    if (scenario.files.length > 0) result.scenarios.push(scenario);
  }
  return result;
}

/** If they cannot be read, no run is ended on a guess. */
async function readDefaults(folder: string, sources: string[]) {
  if (!sources.includes(DEFAULTS_FILE)) return { policy: 'end' as const, problems: [] };
  const { settings, problems } = await readDocument(folder, DEFAULTS_FILE, folderSettings);
  const policy = settings
    ? (settings.pipelines?.onCodeChange ?? settings.onCodeChange ?? 'end')
    : 'pause';
  return { policy, problems, expiry: settings?.pipelines?.approvalExpiresInHours ?? undefined };
}

function readFeatures(folder: string, sources: string[]) {
  const reading = sources
    .filter((file) => basename(file) === 'FEATURE.md')
    .map(async (file) => ({
      prefix: file.slice(0, -'FEATURE.md'.length),
      ...(await readDocument(folder, file, featureSettings)),
    }));
  return Promise.all(reading);
}

async function readScenario(folder: string, file: string, files: string[], result: Survey) {
  const id = stemOf(file);
  const { settings = {}, body, problems } = await readDocument(folder, file, scenarioSettings);
  result.problems.push(
    ...problems,
    ...(settings.on ?? []).flatMap((trigger) => doubtsOf(file, trigger)),
  );
  const namesakes = files.filter((each) => stemOf(each) === id);
  const primary = namesakes.find((each) => dirname(each) === dirname(file)) ?? namesakes[0];
  const scenario: Scenario = {
    id,
    file,
    settings,
    description: settings.description ?? body,
    onCodeChange: 'end',
    primary,
    files: primary ? [primary, ...files.filter((each) => each !== primary)] : files,
    faults: problems.filter((each) => !each.warning),
  };
  return scenario;
}

function doubtsOf(file: string, trigger: string): Problem[] {
  if (trigger.startsWith('pipeline:') && !LIFECYCLE_EVENTS.includes(trigger)) {
    return [warning(file, unknownName('lifecycle event', trigger, LIFECYCLE_EVENTS))];
  }
  if (trigger === 'event.OrderConfirmed') {
    return [warning(file, 'Publishing OrderConfirmed fires "order.post", and not this trigger.')];
  }
  if (/[.:]/.test(trigger)) return [];
  return [warning(file, `"${trigger}" is no event's trigger. Did you mean "event.${trigger}"?`)];
}

/** A pipeline file outranks a plan, unless the scenario says otherwise. */
function chooseEngine(scenario: Scenario, sources: string[], result: Survey): void {
  const { id, file, primary, settings } = scenario;
  const engine = settings.execution?.engine;
  const isPlan = (each: string) =>
    basename(each) === `${id}.plan.yaml` && featureOf(each) === featureOf(file);
  const lacks = engine === 'pipeline' ? !primary : engine === 'workflow' && !sources.some(isPlan);
  if (lacks) {
    const wanted = engine === 'pipeline' ? id + PIPELINE : `${id}.plan.yaml`;
    const problem = fault(file, `Its execution.engine is "${engine}", and there is no ${wanted}.`);
    result.problems.push(problem);
    scenario.faults.push(problem);
  } else if (engine === 'workflow' && primary) {
    result.unserved.push({ file: primary, cause: 'Its scenario runs its plan.', hidden: true });
    Object.assign(scenario, { primary: undefined, files: scenario.files.slice(1) });
  }
}
