import { isDeepStrictEqual } from 'node:util';
import {
  fileContent,
  inFile,
  readResources,
  resourceLabel,
  resourceName,
  type ExportedResource,
  type FieldViolation,
  type Resource,
} from '@penstock/api';
import { longForm, shortForm } from '@penstock/graph';
import { isJsonObject, parseOwnJson, type Json, type JsonObject } from '@penstock/json';
import { FaultyFilesError } from '../failures';
import type { Document } from '../input/folder';

/** A file that is there, and what it is to hold. */
export interface Revision {
  document: Document;
  before: JsonObject;
  after: JsonObject;
}

/** A file to add. Its name gets a number if another file already has it. */
export interface Addition {
  folder: string;
  name: string;
  content: JsonObject;
}

interface Described {
  file: Revision;
  resource: Resource;
}

/** Puts each resource in the file that describes it already, or else in a new one. */
export function planExport(exported: ExportedResource[], documents: Document[]) {
  const { files, described, warnings } = indexOf(documents);
  const additions: Addition[] = [];
  const newVariables: [string, JsonObject[string]][] = [];

  for (const { resource: { kind = '', name = '' } = {}, contentJson, runsCode } of exported) {
    const content = parseOwnJson<JsonObject>(contentJson);
    const known = described.get(`${kind}/${name}`);
    described.delete(`${kind}/${name}`);
    if (known) revise(known, content);
    else if (kind === 'variable') newVariables.push(...Object.entries(valuesOf(content)));
    else if (runsCode) warnings.push(`The schedule "${name}" runs code, and is left out.`);
    else additions.push({ folder: `${kind}s`, name, content });
  }

  if (newVariables.length > 0) {
    const values = Object.fromEntries(newVariables);
    const file = files.find(({ before }) => before.kind === 'variables');
    if (file) file.after.values = { ...valuesOf(file.after), ...values };
    else additions.push({ folder: '', name: 'variables', content: { kind: 'variables', values } });
  }
  for (const { file, resource } of described.values()) {
    warnings.push(
      `${file.document.path}: The organization has no ${resourceLabel(resource)}. The file stays.`,
    );
  }
  const revisions = files.filter(({ before, after }) => !isDeepStrictEqual(before, after));
  return { additions, revisions, described: files.length, warnings };
}

/**
 * Finds the file that describes each resource. A faulty file is refused, since its resource would
 * seem to have no file and would be exported to a second one.
 */
function indexOf(documents: Document[]) {
  const files: Revision[] = [];
  const described = new Map<string, Described>();
  const faults: FieldViolation[] = [];
  const warnings: string[] = [];
  for (const document of documents) {
    const { path, content } = document;
    if (!isJsonObject(content) || !['kind', 'key', 'definition'].some((each) => each in content)) {
      warnings.push(
        `${path}: This is not a kind of file that Penstock knows, so apply will refuse it.`,
      );
      continue;
    }
    const file = { document, before: content, after: { ...content } };
    files.push(file);
    const { resources, violations } = readResources(content);
    faults.push(...violations.map((violation) => inFile(path, violation)));
    for (const resource of resources) {
      const { kind, name } = resourceName(resource);
      const other = described.get(`${kind}/${name}`)?.file.document.path;
      if (other) {
        faults.push({ path, message: `The ${resourceLabel(resource)} is also in ${other}.` });
      }
      described.set(`${kind}/${name}`, { file, resource });
    }
  }
  if (faults.length > 0) throw new FaultyFilesError(faults);
  return { files, described, warnings };
}

/** Changes only the members whose meaning differs, so a default that is spelt out stays. */
function revise({ file: { after }, resource }: Described, stored: JsonObject): void {
  const written = fileContent(resource);
  for (const member of Object.keys({ ...written, ...stored })) {
    const value = stored[member];
    const inOneForm = (given: Json = null) =>
      member === 'definition' ? shortForm(longForm(given)) : given;
    if (isDeepStrictEqual(inOneForm(written[member]), inOneForm(value))) continue;
    if (value === undefined) delete after[member];
    else if (member === 'values') after.values = { ...valuesOf(after), ...valuesOf(stored) };
    else after[member] = value;
  }
  // A `gate` that spelt out the default of the former trigger need not be that of the new one.
  if (written.trigger !== stored.trigger && stored.gate === undefined) delete after.gate;
}

function valuesOf({ values }: JsonObject): JsonObject {
  return isJsonObject(values) ? values : {};
}
