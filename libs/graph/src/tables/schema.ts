import { isJsonObject, type Json, type JsonObject } from '@penstock/json';
import { closedObject, nameSchema, oneOf, type Report } from '@penstock/validation';
import { z } from 'zod';
import { objectSchema, targetSchema } from '../schemas/fields';
import { checkOneSource, sourceShape } from '../sources/source';

const MOST_COLUMNS = 50;
const MOST_ROWS = 50_000;

const column = {
  name: nameSchema(100).refine((name) => name !== '__proto__', 'A column cannot have this name.'),
  type: oneOf('column type', ['text', 'number', 'date', 'boolean']),
};

const shape = {
  inputs: z
    .array(closedObject({ ...column, ...sourceShape }, checkOneSource))
    .min(1)
    .max(MOST_COLUMNS),
  outputs: z
    .array(closedObject({ ...column, target: targetSchema }))
    .min(1)
    .max(MOST_COLUMNS),
  hit: oneOf('hit', ['unique', 'first', 'all']).optional(),
  // The cells are left to `reviewTable`, which knows their columns.
  rows: z.array(objectSchema).max(MOST_ROWS).optional(),
  rowsFile: z.string().optional(),
};

export const tableSchema = closedObject(shape, checkMembers);

export type Table = Omit<z.output<typeof tableSchema>, 'rows' | 'rowsFile'> & {
  rows: JsonObject[];
};
export type Column = Pick<Table['outputs'][number], 'name' | 'type'>;
export type ColumnType = Column['type'];

const looseSchema = z.object(shape);

/** The table in a node, whatever its rows hold. Gives `undefined` if its columns are faulty. */
export function tableOf({ type, config }: JsonObject): Table | undefined {
  const table = type === 'decision-table' ? looseSchema.safeParse(config).data : undefined;
  return table && { ...table, rows: table.rows ?? [] };
}

function checkMembers(config: JsonObject, report: Report): void {
  const { rows, rowsFile } = config;
  if (rowsFile !== undefined) {
    report('Only the penstock command reads a rowsFile. Here, give the rows themselves.', [
      'rowsFile',
    ]);
  } else if (rows === undefined) report('This is required.', ['rows']);
  else if (Array.isArray(rows) && rows.length === 0) {
    report('A table needs at least one row.', ['rows']);
  }

  const seen = new Set<Json | undefined>();
  for (const side of ['inputs', 'outputs']) {
    const columns = config[side];
    for (const [index, each] of (Array.isArray(columns) ? columns : []).entries()) {
      const name = isJsonObject(each) ? each.name : undefined;
      if (typeof name === 'string' && seen.has(name)) {
        report(`An earlier column is named "${name}" too.`, [side, index, 'name']);
      }
      seen.add(name);
    }
  }
}
