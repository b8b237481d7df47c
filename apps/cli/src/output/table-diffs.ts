import { describeTableChanges, everyNode, mapNodes, tableOf } from '@penstock/graph';
import { isJsonObject, type Json } from '@penstock/json';

/** A definition with a note in the place of each table's rows, which `tableDiffLines` compares. */
export function withoutRows(definition: Json): Json {
  return mapNodes(definition, (node) => {
    const { type, config } = node;
    if (type !== 'decision-table' || !isJsonObject(config) || !Array.isArray(config.rows)) {
      return node;
    }
    return { ...node, config: { ...config, rows: `(${config.rows.length} in all)` } };
  });
}

/** The cells that differ between the tables of two definitions, with at most so many lines for each table. */
export function tableDiffLines(before: Json, after: Json, most = Infinity): string[] {
  const tablesIn = (definition: Json) =>
    new Map(
      [...everyNode(definition)].flatMap(({ node, uniqueId }) => {
        const table = tableOf(node);
        return table ? [[uniqueId, table] as const] : [];
      }),
    );
  const [old, now] = [tablesIn(before), tablesIn(after)];
  const none = { inputs: [], outputs: [], rows: [] };
  return [...new Set([...now.keys(), ...old.keys()])].flatMap((id) => {
    const lines = describeTableChanges(old.get(id) ?? none, now.get(id) ?? none);
    const more = lines.length > most ? [` … and ${lines.length - most} more lines`] : [];
    return lines.length === 0 ? [] : [`@@ the table "${id}" @@`, ...lines.slice(0, most), ...more];
  });
}
