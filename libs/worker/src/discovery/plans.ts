import { checkDefinition, longForm } from '@penstock/graph';
import { printJson } from '@penstock/json';
import { fault, readText, readYaml, warning, type Problem } from './documents';

/** A `.plan.yaml` as JSON, if it passes the checks of a saved graph. */
export async function readPlan(
  folder: string,
  file: string,
): Promise<{ plan?: string; problems: Problem[] }> {
  const text = await readText(folder, file);
  const parsed = typeof text === 'string' ? readYaml(file, text) : text;
  if (!('value' in parsed)) return { problems: [parsed] };

  const { violations, warnings } = checkDefinition(parsed.value);
  const problems = [
    ...violations.map(({ path, message }) => fault(file, path ? `${path}: ${message}` : message)),
    ...warnings.map((message) => warning(file, message)),
  ];
  return violations.length > 0
    ? { problems }
    : { plan: printJson(longForm(parsed.value)), problems };
}
