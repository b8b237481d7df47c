import { readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { inFile, type FieldViolation } from '@penstock/api';
import type { Json } from '@penstock/json';
import { CliError, isSystemError } from '../failures';
import { readAttachments, type Attached } from './attachments';
import { MalformedError, readDocument } from './files';

const DOCUMENT = /\.(?:json|ya?ml)$/i;
const NOT_OURS = /^(?:\..*|node_modules|package(?:-lock)?\.json|tsconfig\.json)$/s;

/**
 * The JSON and YAML files at or below a path, in the order of their names. What cannot be looked at
 * is refused, since a file that went unseen would be pruned.
 */
export function documentsAt(path: string, visited = new Set<string>()): string[] {
  try {
    if (!statSync(path).isDirectory()) return [path];
    const real = realpathSync(path);
    if (visited.has(real)) return [];
    visited.add(real);
    return readdirSync(path)
      .filter((name) => !NOT_OURS.test(name))
      .toSorted()
      .map((name) => join(path, name))
      .filter((each) => DOCUMENT.test(each) || statSync(each).isDirectory())
      .flatMap((each) => documentsAt(each, visited));
  } catch (error) {
    if (!isSystemError(error)) throw error;
    throw new CliError(`Cannot read ${path}: ${error.message}`);
  }
}

/** The folders directly in a folder, by name. A document beside them would be applied to nobody. */
export function subfoldersOf(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new CliError(`${path} is not a folder.`);
  }
  const names = readdirSync(path).filter((name) => !NOT_OURS.test(name));
  const folders = names.filter((name) => statSync(join(path, name)).isDirectory());
  const misplaced = names.find((name) => DOCUMENT.test(name) && !folders.includes(name));
  if (misplaced) throw new CliError(`${join(path, misplaced)} is not in an organization's folder.`);
  if (folders.length === 0) throw new CliError(`There is no organization's folder in ${path}.`);
  return folders.toSorted();
}

export interface Document extends Omit<Attached, 'violations'> {
  path: string;
  /** What the file itself holds. */
  written: Json;
}

/** Reads each file once, however many paths lead to it. */
export async function readDocuments(paths: string[]) {
  const documents: Document[] = [];
  const violations: FieldViolation[] = [];
  const read = new Set<string>();
  for (const path of paths) {
    const real = realpathSync(path);
    if (read.has(real)) continue;
    read.add(real);
    try {
      const written = await readDocument(path);
      const { violations: faults, ...attached } = await readAttachments(path, written);
      documents.push({ path, written, ...attached });
      violations.push(...faults.map((fault) => inFile(path, fault)));
    } catch (error) {
      if (!(error instanceof MalformedError)) throw error;
      violations.push({ path, message: error.message.replace(path, () => 'This') });
    }
  }
  return { documents, violations };
}
