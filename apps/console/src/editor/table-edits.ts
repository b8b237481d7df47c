import type { ColumnType } from '@penstock/graph';
import type { JsonObject } from '@penstock/json';
import { listOf, objectOf, textOf } from '../forms/schema';

const TYPES: ColumnType[] = ['text', 'number', 'date', 'boolean'];

export function columnsOf({ inputs, outputs }: JsonObject) {
  return [inputs, outputs].flatMap((side) =>
    listOf(side)
      .map(objectOf)
      .map(({ name, type }) => ({
        name: textOf(name),
        type: TYPES.find((each) => each === type) ?? 'text',
        isInput: side === inputs,
      })),
  );
}

/** A table whose columns have been edited. Its cells follow a new name, and go with a column that is removed. */
export function withColumns(before: JsonObject, after: JsonObject): JsonObject {
  const [old, now] = [before, after].map((table) => columnsOf(table).map(({ name }) => name));
  if (!old || !now || old.join('\n') === now.join('\n') || now.length > old.length) return after;

  const changed = now.length === old.length ? now.filter((name, place) => name !== old[place]) : [];
  const [name = ''] = changed;
  // While a name that is being typed is empty or also another's, its cells wait under the name before.
  const isRenamed =
    changed.length === 1 && name !== '' && now.indexOf(name) === now.lastIndexOf(name);
  if (!isRenamed && now.length === old.length) return after;
  const rows = listOf(after.rows).map((row) =>
    Object.fromEntries(
      Object.entries(objectOf(row)).flatMap(([key, cell]) => {
        if (now.includes(key)) return [[key, cell]];
        return isRenamed ? [[name, cell]] : [];
      }),
    ),
  );
  return { ...after, rows };
}
