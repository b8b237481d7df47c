import { inFile, readResources, testViolations } from '@penstock/api';
import {
  checkDefinition,
  compileGraph,
  longForm,
  savedTestsSchema,
  type Callee,
  type SavedTest,
} from '@penstock/graph';
import type { Json } from '@penstock/json';
import { CliError, FaultyFilesError } from '../failures';
import { documentsAt, readDocuments } from './folder';

interface TestedGraph extends Callee {
  file: string;
  definition: Json;
  tests: SavedTest[];
}

/** Reads the graphs, by key, and the variables among the files that `apply` would take. */
export async function readTestedGraphs(paths: string[]) {
  const { documents, violations } = await readDocuments(paths.flatMap((path) => documentsAt(path)));
  const graphs = new Map<string, TestedGraph>();
  const variables = new Map<string, string>();
  const files = new Map<string, string>();
  for (const { path: file, content } of documents) {
    const { resources, violations: faults } = readResources(content);
    for (const resource of resources) {
      if (resource.kind !== 'graph' && resource.kind !== 'variable') continue;
      const label = `${resource.kind} "${resource.kind === 'graph' ? resource.key : resource.name}"`;
      if (files.has(label)) {
        faults.push({ path: '', message: `The ${label} is also in ${files.get(label)}.` });
      }
      files.set(label, file);
      if (resource.kind === 'variable') {
        variables.set(resource.name, resource.value);
        continue;
      }
      const tests = savedTestsSchema.safeParse(resource.tests).data;
      faults.push(
        ...checkDefinition(resource.definition).violations,
        ...(tests ? [] : testViolations(resource.tests)),
      );
      if (!tests || faults.length > 0) continue;
      const [{ key }, definition] = [resource, longForm(resource.definition)];
      graphs.set(key, {
        key,
        version: 1,
        file,
        definition,
        graph: compileGraph(definition),
        tests,
      });
    }
    violations.push(...faults.map((fault) => inFile(file, fault)));
  }
  if (violations.length > 0) throw new FaultyFilesError(violations);
  if (graphs.size === 0) throw new CliError(`There is no graph in ${paths.join(', ')}.`);
  return { graphs, variables: Object.fromEntries(variables) };
}
