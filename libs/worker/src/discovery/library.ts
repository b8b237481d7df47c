import { basename, dirname, join } from 'node:path';
import {
  contextSettings,
  ENTITY_MARK,
  RESERVED_TOOL_NAMES,
  skillSettings,
  type Entry,
  type Library,
} from '@penstock/agents/files';
import { AGENT_PIPELINE } from '@penstock/api';
import type { HostApi } from '../protocol';
import { fault, problemOf, readDocument, type Document, type Problem } from './documents';
import { CONTEXT, DEFAULTS_FILE, ROLE, stemOf } from './ownership';
import { roleFileSettings } from './settings';
import type { Scenario, Survey } from './survey';

/** Reads what a folder says of agents. A fault is added to the survey's problems. */
export async function readLibrary(
  folder: string,
  found: Survey,
  host: Pick<HostApi, 'loadTool'> | undefined,
): Promise<Library> {
  const { shown, defaults, problems } = found;
  const entryOf = <Settings, T>(
    file: string,
    name: string,
    { settings, body, problems: its }: Document<Settings>,
    make: (settings: Settings, instructions: string) => T,
  ): Entry<T> => {
    problems.push(...its);
    return settings ? { name, file, value: make(settings, body) } : brokenBy(name, file, its);
  };

  const roles = [];
  for (const file of shown.filter((each) => each.endsWith(ROLE))) {
    const document = await readDocument(folder, file, roleFileSettings);
    roles.push(
      entryOf(file, stemOf(file), document, (role, instructions) => ({ ...role, instructions })),
    );
  }
  const skills = [];
  for (const file of shown.filter((each) => basename(each) === 'SKILL.md')) {
    const document = await readDocument(folder, file, skillSettings);
    const name = document.settings?.name ?? basename(dirname(file));
    skills.push(entryOf(file, name, document, (_, instructions) => ({ instructions })));
  }
  const contexts: Library['contexts'] = [];
  for (const file of shown.filter((each) => each.endsWith(CONTEXT))) {
    const document = await readDocument(folder, file, contextSettings);
    contexts.push(
      entryOf(file, stemOf(file), document, ({ keyed }, text) => ({
        keyed: keyed ?? text.search(ENTITY_MARK) >= 0,
        text,
      })),
    );
  }
  const toolFiles = [];
  for (const file of shown.filter((each) => each.endsWith('.tool.ts'))) {
    if (host) toolFiles.push(await readTool(folder, file, host, problems));
  }

  const { models, agents, tools, mcpServers, repos, pipelines, chat, loop } = defaults ?? {};
  const { tools: chatTools, ...agent } = chat ?? {};
  const ofChat = {
    tools: chatTools,
    agent,
    reach: reachOf(DEFAULTS_FILE, contexts),
    description: '',
  };
  return {
    folder,
    models,
    agents,
    tools,
    mcpServers,
    repos,
    loop,
    outputCorrections: pipelines?.outputCorrections ?? defaults?.outputCorrections ?? undefined,
    roles: distinct(roles, 'role', problems),
    skills: distinct(skills, 'skill', problems),
    toolFiles: distinct(toolFiles, 'tool', problems),
    contexts: distinct(contexts, 'context', problems),
    scenarios: [
      { name: AGENT_PIPELINE, file: DEFAULTS_FILE, value: ofChat },
      ...found.scenarios.map((each) => scenarioEntry(each, contexts)),
    ],
  };
}

async function readTool(
  folder: string,
  file: string,
  host: Pick<HostApi, 'loadTool'>,
  problems: Problem[],
): Promise<Entry<string>> {
  const path = join(folder, file);
  const loaded = await host.loadTool(path, stemOf(file));
  if ('value' in loaded && !RESERVED_TOOL_NAMES.includes(loaded.value)) {
    return { name: loaded.value, file, value: path };
  }
  const problem =
    'fault' in loaded
      ? problemOf(folder, file, loaded.fault)
      : fault(file, `The name "${loaded.value}" is that of a built-in tool.`);
  problems.push(problem);
  return brokenBy(stemOf(file), file, [problem]);
}

function scenarioEntry(
  { id: name, file, settings, body, faults, isRead }: Scenario,
  contexts: Library['contexts'],
): Library['scenarios'][number] {
  const own = isRead ? [] : faults;
  const { tools, agent } = settings;
  const description = body || (settings.description ?? '');
  return own.length > 0
    ? brokenBy(name, file, own)
    : {
        name,
        file,
        value: {
          tools,
          agent,
          description,
          inputSchema: settings.inputSchema?.schema,
          reach: settings.reach ?? reachOf(file, contexts),
        },
      };
}

/** Every context from a file's folder upward, the outermost first. */
function reachOf(file: string, contexts: Library['contexts']) {
  const folderOf = (path: string) => path.slice(0, path.lastIndexOf('/') + 1);
  return contexts
    .filter((each) => file.startsWith(folderOf(each.file)))
    .toSorted((left, right) => folderOf(left.file).length - folderOf(right.file).length)
    .map(({ name }) => ({ context: name }));
}

function brokenBy(name: string, file: string, problems: Problem[]) {
  return { name, file, fault: problems.find((each) => !each.warning)?.message ?? '' };
}

/** Of two files with one name, neither is used on a guess. */
function distinct<T>(entries: Entry<T>[], what: string, problems: Problem[]): Entry<T>[] {
  return entries.map((entry) => {
    const twin = entries.find((other) => other !== entry && other.name === entry.name);
    if (!twin) return entry;
    const problem = fault(
      entry.file,
      `The ${what} "${entry.name}" is also defined by ${twin.file}.`,
    );
    problems.push(problem);
    return brokenBy(entry.name, entry.file, [problem]);
  });
}
