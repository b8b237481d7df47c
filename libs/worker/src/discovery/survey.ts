import { basename, dirname } from 'node:path';
import { isGate, LIFECYCLE_EVENTS, type CodeChangePolicy } from '@penstock/api';
import { unknownName } from '@penstock/validation';
import { fault, problemLine, readDocument, warning, type Problem } from './documents';
import { misnamedIn } from './misnamed';
import { DEFAULTS_FILE, ownerOf, PIPELINE, ROLE, SCENARIO, stemOf } from './ownership';
import {
  featureSettings,
  FOLDER_POINTERS,
  folderSettings,
  SCENARIO_POINTERS,
  scenarioSettings,
  type FolderSettings,
  type ScenarioSettings,
} from './settings';
import { chooseTier } from './tiers';

/** A paused run has lost nothing, and goes on under the first build that can replay it. */
const DEFAULT_POLICY = 'pause';

/** A scenario, as its files say without running any. */
export interface Scenario {
  id: string;
  file: string;
  /** Its file has no fault. Otherwise it has no settings and no body. */
  isRead: boolean;
  settings: ScenarioSettings;
  /** What follows its frontmatter. */
  body: string;
  onCodeChange: CodeChangePolicy;
  approvalExpiresInHours?: number | undefined;
  primary: string | undefined;
  /** Set if it runs its plan, which is JSON. */
  planFile?: string;
  plan?: string | undefined;
  /** The files that are to be served, the main one first. */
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
  /** Unset if `penstock.yaml` has a fault. */
  defaults: FolderSettings | undefined;
  /** The sources that no feature hides. */
  shown: string[];
  scenarios: Scenario[];
  eventFiles: string[];
  /** The pipeline files that belong to none of those scenarios. */
  unserved: Unserved[];
  problems: Problem[];
}

/** `penstock.yaml` counts, since its models are all that a graph's agents need. */
export function hasAnythingToServe(sources: string[]): boolean {
  const isServed = (file: string) => [SCENARIO, PIPELINE, ROLE].some((end) => file.endsWith(end));
  return sources.includes(DEFAULTS_FILE) || sources.some(isServed);
}

/** Finds what a features folder holds. `sources` are its files, in order. */
export async function survey(folder: string, sources: string[]): Promise<Survey> {
  const { settings: defaults, problems: ofDefaults } = await readDefaults(folder, sources);
  const policy = defaults?.pipelines?.onCodeChange ?? defaults?.onCodeChange ?? DEFAULT_POLICY;
  const features = await readFeatures(folder, sources);
  const over = (file: string) => features.filter(({ prefix }) => file.startsWith(prefix));
  const isHidden = (file: string) => over(file).some(({ settings }) => settings?.enabled === false);
  const shown = sources.filter((file) => !isHidden(file));
  const result: Survey = {
    defaults,
    shown,
    scenarios: [],
    eventFiles: shown.filter((file) => /\.events?\.ts$/.test(file)),
    unserved: [
      ...sources
        .filter((file) => isHidden(file) && (file.endsWith(PIPELINE) || file.endsWith(SCENARIO)))
        .map((file) => ({ file, cause: 'Its feature is not enabled.', hidden: true })),
      ...ofDefaults
        .filter((problem) => !problem.warning)
        .map((problem) => ({ file: DEFAULTS_FILE, cause: problemLine(problem), hidden: false })),
    ],
    problems: [
      ...ofDefaults,
      ...features.flatMap(({ problems }) => problems),
      ...misnamedIn(shown),
    ],
  };
  const scenarioFiles = shown.filter((file) => file.endsWith(SCENARIO));
  const pipelineFiles = sources.filter((file) => file.endsWith(PIPELINE));

  const owned = new Map(scenarioFiles.map((file): [string, string[]] => [file, []]));
  for (const file of pipelineFiles.filter((each) => !isHidden(each))) {
    const owner = ownerOf(file, scenarioFiles, pipelineFiles);
    if (owner) owned.get(owner)?.push(file);
    else {
      const cause = `It belongs to no scenario. Add ${stemOf(file)}${SCENARIO} to its feature.`;
      result.problems.push(fault(file, cause));
      result.unserved.push({ file, cause: `${file}: ${cause}`, hidden: false });
    }
  }

  for (const [file, files] of owned) {
    const scenario = await readScenario(folder, file, files, result);
    scenario.onCodeChange = scenario.settings.execution?.onCodeChange ?? policy;
    scenario.approvalExpiresInHours = defaults?.pipelines?.approvalExpiresInHours ?? undefined;
    scenario.faults.push(
      ...over(file).flatMap(({ problems }) => problems.filter((each) => !each.warning)),
    );
    await chooseTier(folder, scenario, result);
    result.scenarios.push(scenario);
  }
  return result;
}

async function readDefaults(folder: string, sources: string[]) {
  if (sources.includes(DEFAULTS_FILE)) {
    return readDocument(folder, DEFAULTS_FILE, folderSettings, FOLDER_POINTERS);
  }
  return { settings: folderSettings.parse({}), problems: [] };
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
  const {
    settings = {},
    body,
    problems,
  } = await readDocument(folder, file, scenarioSettings, SCENARIO_POINTERS);
  result.problems.push(
    ...problems,
    ...(settings.on ?? []).flatMap((trigger) => doubtsOf(file, trigger)),
  );
  const namesakes = files.filter((each) => stemOf(each) === id);
  const primary = namesakes.find((each) => dirname(each) === dirname(file)) ?? namesakes[0];
  const scenario: Scenario = {
    id,
    file,
    isRead: problems.every((each) => each.warning),
    settings,
    body,
    onCodeChange: DEFAULT_POLICY,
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
  if (isGate({ trigger }) && !trigger.startsWith('event.')) {
    const message = `"${trigger}" is a gate's trigger, and code cannot be a gate. Save a graph under it, and remove it here.`;
    return [fault(file, message)];
  }
  if (/[.:]/.test(trigger)) return [];
  return [
    warning(file, `"${trigger}" is not the trigger of any event. Did you mean "event.${trigger}"?`),
  ];
}
