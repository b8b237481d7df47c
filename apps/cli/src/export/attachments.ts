import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import {
  csvOf,
  everyNode,
  mapNodes,
  nestedGraphs,
  nodesMember,
  nodesOf,
  rowsOfCsv,
  shortForm,
  tableOf,
  type Table,
} from '@penstock/graph';
import { isJsonObject, type Json, type JsonObject } from '@penstock/json';
import { parse } from 'csv-parse/sync';
import { besideDocument, type AttachedTable } from '../input/attachments';
import { safeName } from '../input/file-names';
import type { Document } from '../input/folder';
import type { FileWrite } from './write';

/** Turns what the server has into what its files hold, and gathers the files that those name. */
export class Attachments {
  readonly files: FileWrite[] = [];
  readonly warnings: string[] = [];
  /** The path of each file of rows, listed once for every table that reads it. */
  private readonly inUse: string[];

  constructor(documents: Document[]) {
    this.inUse = documents.flatMap(({ tables }) =>
      [...tables.values()].map(({ path }) => realpathSync(path)),
    );
  }

  /** `former` is the document that is at the path now. What it keeps in other files stays there. */
  detach(path: string, content: JsonObject, former?: Document): JsonObject {
    if (content.kind === 'connection') return this.detachDescriptorSet(path, content, former);
    const { definition } = content;
    if (definition === undefined) return content;
    const written = isJsonObject(former?.written) ? (former.written.definition ?? null) : null;
    if (isJsonObject(former?.content) && definition === former.content.definition) {
      return { ...content, definition: written };
    }

    const writtenIds = new Set([...everyNode(written)].map(({ uniqueId }) => uniqueId));
    const detached = new Map<JsonObject, JsonObject>();
    for (const { node, uniqueId } of everyNode(definition)) {
      const table = tableOf(node);
      if (!table) continue;
      const { importedFrom, ...plain } = node;
      const before = former?.tables.get(uniqueId);
      const isInFile = before || (importedFrom !== undefined && !writtenIds.has(uniqueId));
      const rowsFile = isInFile
        ? this.placeRows(
            path,
            table,
            before,
            typeof importedFrom === 'string' ? importedFrom : uniqueId,
          )
        : undefined;
      const { rows: _, ...config } = isJsonObject(node.config) ? node.config : {};
      detached.set(
        node,
        rowsFile
          ? { ...plain, config: { ...config, rowsFile } }
          : writtenIds.has(uniqueId)
            ? plain
            : node,
      );
    }
    const inLongForm = new Set(idsInLongForm(written));
    const prefersLong = (nodes: Json[]) =>
      nodes.some((node) => isJsonObject(node) && inLongForm.has(node.id));
    return {
      ...content,
      definition: shortForm(
        mapNodes(definition, (node) => detached.get(node) ?? node),
        prefersLong,
      ),
    };
  }

  /** Gives the table's `rowsFile`, or `undefined` if its rows must stand in the document. */
  private placeRows(
    document: string,
    table: Table,
    before: AttachedTable | undefined,
    name: string,
  ) {
    if (before && isDeepStrictEqual(before.rows, table.rows)) return before.rowsFile;
    const text = csvOf(table, before?.delimiter ?? ',');
    const read = rowsOfCsv(text, table, parse);
    if (read.faults.length > 0 || !isDeepStrictEqual(read.rows, table.rows)) {
      this.warnings.push(
        `${document}: A CSV file could not hold the rows of "${name}" exactly, so they are in this file.`,
      );
      return undefined;
    }
    // Without a byte order mark, Excel would read UTF-8 as the system's own encoding.
    const bytes = Buffer.from(/\P{ASCII}/u.test(text) ? `\ufeff${text}` : text);
    const isItsOwn =
      before && this.inUse.filter((path) => path === realpathSync(before.path)).length === 1;
    if (isItsOwn && before.delimiter) {
      this.files.push({ path: before.path, bytes, isNew: false });
      return before.rowsFile;
    }
    const rowsFile = this.add(document, `${safeName(name)}.csv`, bytes);
    if (before) {
      this.warnings.push(
        `${document}: The rows have changed, and are now in ${rowsFile}. ${before.rowsFile} is as it was.`,
      );
    }
    return rowsFile;
  }

  private detachDescriptorSet(
    path: string,
    content: JsonObject,
    former: Document | undefined,
  ): JsonObject {
    const { descriptorSet, ...rest } = content;
    const written = isJsonObject(former?.written) ? former.written : {};
    if (typeof descriptorSet !== 'string' || written.descriptorSet !== undefined) return content;
    const { descriptorSetFile } = written;
    const isSame = isJsonObject(former?.content) && former.content.descriptorSet === descriptorSet;
    if (isSame && descriptorSetFile) return { ...rest, descriptorSetFile };
    // The former file is the output of a build, and other connections may name it too.
    const name = `${safeName(typeof content.name === 'string' ? content.name : 'services')}.binpb`;
    return {
      ...rest,
      descriptorSetFile: this.add(path, name, Buffer.from(descriptorSet, 'base64')),
    };
  }

  /**
   * Adds a file beside a document, and gives its relative path. If the name is taken, the file goes
   * into a subfolder and is not renamed, since the server remembers a table's file by its name.
   */
  private add(document: string, name: string, bytes: Buffer): string {
    const isTaken = (path: string) =>
      existsSync(path) || this.files.some((file) => file.path.toLowerCase() === path.toLowerCase());
    let relative = name;
    for (let count = 2; isTaken(join(dirname(document), relative)); count++) {
      relative = `files-${count}/${name}`;
    }
    this.files.push({ path: besideDocument(document, relative), bytes, isNew: true });
    return relative;
  }
}

/** The ids of the nodes that a file lists under `nodes`, and not under `steps`. */
function idsInLongForm(graph: Json): (Json | undefined)[] {
  return nodesOf(graph).flatMap(([, node]) => [
    ...(nodesMember(graph) === 'nodes' ? [node.id] : []),
    ...nestedGraphs(node).flatMap((nested) => idsInLongForm(nested.graph)),
  ]);
}
