import { Stack } from '@mantine/core';
import { Field } from '../forms/field';
import { objectOf, withMember, type FieldProps } from '../forms/schema';
import { withColumns } from './table-edits';
import { TableGrid } from './table-grid';

/** A decision table: its rows as a grid, and then its columns. */
export function TableField({ schema, value, onChange, at, ...rest }: FieldProps) {
  const table = objectOf(value);
  const { rows, ...columns } = table;
  const { rows: _rows, rowsFile: _file, ...properties } = schema.properties ?? {};
  return (
    <Stack gap="sm">
      <TableGrid
        table={table}
        at={[...at, 'rows']}
        onChange={(next) => onChange({ ...table, rows: next })}
      />
      <Field
        {...rest}
        at={at}
        schema={{ ...schema, properties }}
        value={columns}
        onChange={(next) => onChange(withColumns(table, withMember(objectOf(next), 'rows', rows)))}
      />
    </Stack>
  );
}
