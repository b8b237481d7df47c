import {
  matches,
  reaches,
  RESERVED_TOOL_NAMES,
  unknownNames,
  type Library,
} from '@penstock/agents/files';
import { parseJson } from '@penstock/json';
import { unknownName } from '@penstock/validation';
import { warning, type Problem } from './documents';
import { DEFAULTS_FILE } from './ownership';
import type { Scenario } from './survey';

interface References {
  role?: string | null | undefined;
  modelRef?: string | null | undefined;
  skills?: string[] | null | undefined;
  speech?: { modelRef: string } | null | undefined;
}

/** Points at each name of a model, role, skill or tool that the folder does not define. */
export function danglingNames(library: Library, scenarios: Scenario[]): Problem[] {
  const namesOf = (entries: { name: string }[]) => entries.map(({ name }) => name);
  const tools = [...RESERVED_TOOL_NAMES, ...namesOf(library.toolFiles)];
  const servers = Object.keys(library.mcpServers ?? {});
  const isTool = (pattern: string) =>
    tools.some((name) => matches(pattern, name)) || servers.some((each) => reaches(pattern, each));

  const doubts = (file: string, what: string, names: unknown[], known: string[]) =>
    names
      .filter((name) => typeof name === 'string' && !known.includes(name))
      .map((name) => warning(file, unknownName(what, name, known)));
  const doubtsOf = (file: string, { role, modelRef, skills, speech }: References) => [
    ...doubts(file, 'role', [role], namesOf(library.roles)),
    ...doubts(file, 'model', [modelRef, speech?.modelRef], Object.keys(library.models ?? {})),
    ...doubts(file, 'skill', skills ?? [], namesOf(library.skills)),
  ];

  return [
    ...doubtsOf(DEFAULTS_FILE, library.agents ?? {}),
    ...library.roles.flatMap((role) => ('value' in role ? doubtsOf(role.file, role.value) : [])),
    ...scenarios.flatMap(({ planFile, plan }) =>
      planFile && plan
        ? unknownNames(library, parseJson(plan)).map((doubt) => warning(planFile, doubt))
        : [],
    ),
    ...library.scenarios.flatMap((scenario) => {
      if ('fault' in scenario) return [];
      const unknown = namesOf(scenario.value.tools ?? []).filter((pattern) => !isTool(pattern));
      return [
        ...doubtsOf(scenario.file, scenario.value.agent ?? {}),
        ...doubts(scenario.file, 'tool', unknown, tools),
        ...doubts(
          scenario.file,
          'context',
          (scenario.value.reach ?? []).map(({ context }) => context),
          namesOf(library.contexts),
        ),
      ];
    }),
  ];
}
