import { basename, dirname, extname, isAbsolute, join } from 'node:path';
import type { FieldViolation } from '@penstock/api';
import { everyNode, mapNodes, tableOf } from '@penstock/graph';
import { isJsonObject, type Json, type JsonObject } from '@penstock/json';
import { violation } from '@penstock/validation';
import { CliError } from '../failures';
import { safeName } from './file-names';
import { readBytes } from './files';

/** A table whose rows a document keeps in another file. */
export interface AttachedTable {
  /** As the document names it, and as it is found from here. */
  rowsFile: string;
  path: string;
  rows: JsonObject[];
  delimiter: string | undefined;
}

export interface Attached {
  /** The document as the server takes it, with what the other files hold. */
  content: Json;
  /** By the unique ids of their nodes. */
  tables: Map<string, AttachedTable>;
  /** A path starts with the file that has the fault, if that is not the document. */
  violations: FieldViolation[];
}

/** A file that a document names lies beside the document. */
export function besideDocument(document: string, name: string): string {
  return isAbsolute(name) ? name : join(dirname(document), name);
}

/** Reads the files that a document names: a table's `rowsFile`, or a connection's `descriptorSetFile`. */
export async function readAttachments(path: string, content: Json): Promise<Attached> {
  const attached: Attached = { content, tables: new Map(), violations: [] };
  if (!isJsonObject(content)) return attached;
  const unreadable = (at: string) => (error: unknown) => {
    if (!(error instanceof CliError)) throw error;
    attached.violations.push({ path: at, message: error.message });
    return undefined;
  };

  const { descriptorSetFile, ...connection } = content;
  if (content.kind === 'connection' && typeof descriptorSetFile === 'string') {
    const bytes = await readBytes(besideDocument(path, descriptorSetFile)).catch(
      unreadable('descriptorSetFile'),
    );
    return {
      ...attached,
      content: { ...connection, descriptorSet: bytes?.toString('base64') ?? '' },
    };
  }

  const definition = content.definition ?? content;
  const filled = new Map<JsonObject, JsonObject>();
  for (const { node, uniqueId, at } of everyNode(definition)) {
    const { rowsFile, ...config } = isJsonObject(node.config) ? node.config : {};
    if (node.type !== 'decision-table' || typeof rowsFile !== 'string') continue;
    const member = violation([...at, 'config', 'rowsFile'], '').path;
    if (config.rows !== undefined) {
      attached.violations.push({ path: member, message: 'Give rows or a rowsFile, and not both.' });
    }

    // If the columns are faulty, the definition's own check says so.
    const table = tableOf({ ...node, config });
    const file = besideDocument(path, rowsFile);
    const { readRowsFile } = await import('./rows-file');
    const read = table && (await readRowsFile(file, table).catch(unreadable(member)));
    const { rows = [{}], faults = [], delimiter } = read ?? {};
    attached.violations.push(...faults.map((message) => ({ path: rowsFile, message })));
    attached.tables.set(uniqueId, { rowsFile, path: file, rows, delimiter });
    const importedFrom = safeName(basename(file, extname(file))).slice(0, 100);
    filled.set(node, { ...node, config: { ...config, rows }, importedFrom });
  }
  if (filled.size === 0) return attached;
  const whole = mapNodes(definition, (node) => filled.get(node) ?? node);
  return {
    ...attached,
    content: definition === content ? whole : { ...content, definition: whole },
  };
}
