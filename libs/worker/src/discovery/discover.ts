import { readFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import type { Library } from '@penstock/agents/files';
import { codeDefinitionSchema, codeNameSchema, type CodeDefinition } from '@penstock/api';
import { findViolations } from '@penstock/validation';
import type { HostApi } from '../protocol';
import { unpricedModels } from './cost-limits';
import { builtInDefinition, definitionOf, hashOf, startFaults } from './definitions';
import { fault, problemLine, problemOf, warning, type Problem } from './documents';
import { readLibrary } from './library';
import { mistakesIn } from './mistakes';
import { featureOf } from './ownership';
import { danglingNames } from './references';
import { survey, type Scenario, type Survey, type Unserved } from './survey';

export interface Found {
  name: string;
  definition: CodeDefinition;
  /** Another file wants its name, so this may not be the code that its live runs began on. */
  isContested?: boolean;
}

export interface Catalog {
  /** The authors' own. */
  pipelines: Found[];
  /** None while `penstock.yaml` has a fault, so that turns wait for the fix. */
  builtIns: Found[];
  unserved: Unserved[];
  problems: Problem[];
}

export interface Search {
  folder: string;
  sources: string[];
  host: Pick<
    HostApi,
    'loadEvents' | 'loadPipeline' | 'loadTool' | 'loadDescribed' | 'loadBuiltIns' | 'importedFiles'
  >;
  /** The files that are served now. They keep their names against a newcomer. */
  incumbents: string[];
}

export function servedBy({ pipelines, builtIns }: Catalog): Found[] {
  return [...pipelines, ...builtIns];
}

/** Loads a folder's code. A fault keeps its own scenario from being served, and no other. */
export async function discover(search: Search): Promise<Catalog> {
  const { folder, sources, host, incumbents } = search;
  const found = await survey(folder, sources);
  const { scenarios, eventFiles, unserved, problems } = found;
  const catalog: Catalog = { pipelines: [], builtIns: [], unserved, problems };

  for (const file of eventFiles) {
    const loaded = await host.loadEvents(join(folder, file), featureOf(file));
    if (!('fault' in loaded)) continue;
    const problem = problemOf(folder, file, loaded.fault);
    problems.push(problem);
    for (const each of scenarios) {
      if (featureOf(each.file) === featureOf(file)) each.faults.push(problem);
    }
  }

  // Of two scenarios with one id, the first is served, and its grants are the ones that count.
  const isNewcomer = ({ files }: Scenario) =>
    Number(!files.some((file) => incumbents.includes(file)));
  const lacksCode = ({ files }: Scenario) => Number(files.length === 0);
  scenarios.sort(
    (left, right) => isNewcomer(left) - isNewcomer(right) || lacksCode(left) - lacksCode(right),
  );
  const library = await readLibrary(folder, found, host);
  for (const scenario of scenarios) {
    const loaded = await loadScenario(search, scenario, catalog.pipelines, library);
    problems.push(...loaded.faults);
    const hasTwin = scenarios.some(
      (other) => other !== scenario && other.id === scenario.id && other.files.length > 0,
    );
    if (hasTwin) for (const each of loaded.found) each.isContested = true;
    const [first] = [...scenario.faults, ...loaded.faults];
    if (!first) catalog.pipelines.push(...loaded.found);
    else {
      const cause = problemLine(first);
      unserved.push(...scenario.files.map((file) => ({ file, cause, hidden: false })));
    }
  }
  await addBuiltIns(catalog, search, found, library);

  for (const path of (await host.importedFiles()).filter((each) => /\.[cm]?ts$/.test(each))) {
    const mistakes = mistakesIn(await readFile(path, 'utf8').catch(() => ''));
    problems.push(
      ...mistakes.map(({ line, message }) => warning(relative(folder, path), message, line)),
    );
  }
  problems.sort(
    (left, right) => left.file.localeCompare(right.file) || (left.line ?? 0) - (right.line ?? 0),
  );
  return catalog;
}

async function addBuiltIns(catalog: Catalog, { host }: Search, found: Survey, library: Library) {
  if (!found.defaults) return;
  catalog.problems.push(
    ...danglingNames(library, found.scenarios),
    ...unpricedModels(library, found.scenarios),
  );
  const loaded = await host.loadBuiltIns(library);
  const expiry = found.defaults.pipelines?.approvalExpiresInHours ?? undefined;
  catalog.builtIns = loaded.map((each) => ({
    name: each.name,
    definition: builtInDefinition(each, expiry, library),
  }));
}

async function loadScenario(search: Search, scenario: Scenario, served: Found[], library: Library) {
  const { folder, host } = search;
  const found: Found[] = [];
  const faults: Problem[] = [];
  const definitionHash = await hashOf(folder, scenario);
  const part = library.scenarios.find(({ file }) => file === scenario.file);
  const described = part && 'value' in part ? part.value : { description: '', reach: [] };
  const reach = described.reach ?? undefined;
  const load = async (file: string) => {
    const path = join(folder, file);
    if (file !== scenario.file) return host.loadPipeline(path, featureOf(file));
    return { value: await host.loadDescribed(path, scenario.id, described) };
  };

  for (const file of scenario.files) {
    const loaded = await load(file);
    if ('fault' in loaded) {
      faults.push(problemOf(folder, file, loaded.fault));
      continue;
    }
    const { name } = loaded.value;
    const definition = definitionOf(scenario, file, loaded.value, { definitionHash, reach });
    const rival = [...served, ...found].find((each) => each.name === name);
    if (rival) rival.isContested = true;
    const messages = [
      ...(file === scenario.primary && name !== scenario.id
        ? [`Its Restate name is "${name}", and must be its scenario's id, "${scenario.id}".`]
        : findViolations(codeNameSchema, name).map(({ message }) => message)),
      ...(rival ? [`The name "${name}" is in use by ${rival.definition.file}.`] : []),
      ...findViolations(codeDefinitionSchema, definition).map(
        ({ path, message }) => `${path}: ${message}`,
      ),
      ...startFaults(definition),
      ...(file === scenario.primary && scenario.settings.measureAfter && !loaded.value.hasMeasure
        ? ['Its scenario has measureAfter, so it must export a function named "measure".']
        : []),
    ];
    faults.push(...messages.map((message) => fault(file, message)));
    found.push({ name, definition });
  }
  return { found, faults };
}
