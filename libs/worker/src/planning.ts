import { dirname, join } from 'node:path';
import { unknownName } from '@penstock/validation';
import { problemLine } from './discovery/documents';
import { listSources } from './discovery/files';
import { readLibrary } from './discovery/library';
import { DEFAULTS_FILE, PLAN } from './discovery/ownership';
import { survey } from './discovery/survey';

/** What it takes to draft a scenario's plan, or why there can be none. No code is run for it. */
export async function readForPlanning(folder: string, id: string) {
  const found = await survey(folder, await listSources(folder));
  const scenario = found.scenarios.find((each) => each.id === id);
  const ids = found.scenarios.map((each) => each.id);
  if (!scenario) return { fault: unknownName('scenario', id, ids) };
  const unread = [!found.defaults && DEFAULTS_FILE, !scenario.isRead && scenario.file];
  const problem = found.problems.find(({ file, warning }) => !warning && unread.includes(file));
  if (problem) return { fault: problemLine(problem) };
  return {
    library: await readLibrary(folder, found, undefined),
    planFile: scenario.planFile ?? join(dirname(scenario.file), id + PLAN),
    primary: scenario.primary,
  };
}
