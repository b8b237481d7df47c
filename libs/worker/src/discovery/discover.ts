import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import {
  codeDefinitionSchema,
  codeNameSchema,
  MAIN_HANDLER,
  type CodeDefinition,
} from '@penstock/api';
import { findViolations } from '@penstock/graph';
import type { Fault, HostApi, LoadedPipeline } from '../protocol';
import { fault, warning, type Problem } from './documents';
import { mistakesIn } from './mistakes';
import { featureOf } from './ownership';
import { survey, type Scenario, type Unserved } from './survey';

const LONGEST_DESCRIPTION = 10_000;

export interface Found {
  name: string;
  definition: CodeDefinition;
  /** Another file wants its name, so this may not be the code that its live runs began on. */
  isContested?: boolean;
}

export interface Catalog {
  pipelines: Found[];
  unserved: Unserved[];
  problems: Problem[];
}

export interface Search {
  folder: string;
  sources: string[];
  host: Pick<HostApi, 'loadEvents' | 'loadPipeline' | 'importedFiles'>;
  /** The files that are served now. They keep their names against a newcomer. */
  incumbents: string[];
}

/** Loads a folder's code. A fault keeps its own scenario from being served, and no other. */
export async function discover(search: Search): Promise<Catalog> {
  const { folder, sources, host, incumbents } = search;
  const { scenarios, eventFiles, unserved, problems } = await survey(folder, sources);
  const catalog: Catalog = { pipelines: [], unserved, problems };

  for (const file of eventFiles) {
    const loaded = await host.loadEvents(join(folder, file), featureOf(file));
    if (!('fault' in loaded)) continue;
    const problem = problemOf(folder, file, loaded.fault);
    problems.push(problem);
    for (const each of scenarios) {
      if (featureOf(each.file) === featureOf(file)) each.faults.push(problem);
    }
  }

  const isNewcomer = ({ files }: Scenario) =>
    Number(!files.some((file) => incumbents.includes(file)));
  for (const scenario of scenarios.toSorted(
    (left, right) => isNewcomer(left) - isNewcomer(right),
  )) {
    const { found, faults } = await loadScenario(search, scenario, catalog.pipelines);
    problems.push(...faults);
    const hasTwin = scenarios.some((other) => other !== scenario && other.id === scenario.id);
    if (hasTwin) for (const each of found) each.isContested = true;
    const [first] = [...scenario.faults, ...faults];
    if (!first) catalog.pipelines.push(...found);
    else {
      const cause = `${first.file}${first.line ? `:${first.line}` : ''}: ${first.message}`;
      unserved.push(...scenario.files.map((file) => ({ file, cause, hidden: false })));
    }
  }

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

async function loadScenario({ folder, host }: Search, scenario: Scenario, served: Found[]) {
  const found: Found[] = [];
  const faults: Problem[] = [];
  const definitionHash = await hashOf(folder, scenario);
  for (const file of scenario.files) {
    const loaded = await host.loadPipeline(join(folder, file), featureOf(file));
    if ('fault' in loaded) {
      faults.push(problemOf(folder, file, loaded.fault));
      continue;
    }
    const { name } = loaded.value;
    const definition = definitionOf(scenario, file, loaded.value, definitionHash);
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
    ];
    faults.push(...messages.map((message) => fault(file, message)));
    found.push({ name, definition });
  }
  return { found, faults };
}

async function hashOf(folder: string, { file, primary }: Scenario): Promise<string> {
  const reading = [file, ...(primary ? [primary] : [])].map((each) =>
    readFile(join(folder, each)).catch(() => Buffer.alloc(0)),
  );
  return hash('sha256', Buffer.concat(await Promise.all(reading)));
}

function definitionOf(
  { id, primary, settings, description, onCodeChange, approvalExpiresInHours }: Scenario,
  file: string,
  { kind, handlers, opsSurface }: LoadedPipeline,
  definitionHash: string,
): CodeDefinition {
  // An auxiliary has none of its scenario's triggers.
  const own = file === primary ? settings : {};
  const { strict, schema = null } = own.inputSchema ?? {};
  return {
    kind,
    scenario: id,
    file,
    definitionHash,
    title: own.name ?? '',
    description: file === primary ? description.slice(0, LONGEST_DESCRIPTION) : '',
    on: [...new Set(own.on)],
    schedule: own.schedule ?? null,
    targetKey: own.pipeline?.targetKey ?? null,
    onCodeChange,
    chatSurface: settings.chatbot?.surface ?? undefined,
    opsSurface,
    approvalExpiresInHours,
    handlers: handlers.map((handler) =>
      handler.name === MAIN_HANDLER && !handler.form
        ? {
            ...handler,
            form: kind === 'workflow' ? schema : null,
            inputSchema: strict ? schema : null,
          }
        : handler,
    ),
  };
}

/** Why a trigger or a schedule could not start it. */
function startFaults({ kind, on, schedule, targetKey, handlers }: CodeDefinition): string[] {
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

function problemOf(folder: string, file: string, { message, at }: Fault): Problem {
  const where = at && relative(folder, at.path);
  if (!at || where === file) return fault(file, message, at?.line);
  return fault(file, `${message} (in ${where}:${at.line})`);
}
