import { Group, Pagination, Stack, Table, TextInput } from '@mantine/core';
import { cellText, readTypedCell, type ColumnType } from '@penstock/graph';
import { ownMember, type Json, type JsonObject } from '@penstock/json';
import { X } from 'lucide-react';
import { useState } from 'react';
import { FaultList, FieldGroup, pathOf, useForm } from '../forms/context';
import { Field } from '../forms/field';
import { AddButton } from '../forms/rows';
import { listOf, objectOf, withMember, type FieldProps } from '../forms/schema';
import { IconButton } from '../ui/bits';
import { columnsOf, withColumns } from './table-edits';

const PAGE_SIZE = 20;
const TYPES: ColumnType[] = ['text', 'number', 'date', 'boolean'];

/** A decision table: its rows as a grid, and then its columns. */
export function TableField({ schema, value, onChange, at, ...rest }: FieldProps) {
  const table = objectOf(value);
  const { rows, ...columns } = table;
  const { rows: _rows, rowsFile: _file, ...properties } = schema.properties ?? {};
  return (
    <Stack gap="sm">
      <Rows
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

function Rows({
  table,
  at,
  onChange,
}: Pick<FieldProps, 'at'> & { table: JsonObject; onChange: (rows: Json[]) => void }) {
  const [rows, columns] = [listOf(table.rows), columnsOf(table)];
  const [wanted, setPage] = useState(1);
  const pages = Math.max(1, Math.ceil(rows.length / PAGE_SIZE));
  const first = (Math.min(wanted, pages) - 1) * PAGE_SIZE;
  const faults = useForm().faults.filter(({ path }) => path.startsWith(`${pathOf(at)}[`));
  const isFaulty = (...place: (string | number)[]) =>
    faults.some(({ path }) => path === pathOf([...at, ...place]));
  const rowOf = (path: string) => `Row ${parseInt(path.slice(pathOf(at).length + 1)) + 1}`;

  return (
    <FieldGroup
      label="Rows"
      description="An empty input matches anything. Write a list as SP|RJ, and a range as [0..10) or >= 10."
      at={at}
    >
      <Table.ScrollContainer minWidth={0} type="native">
        <Table verticalSpacing={2} horizontalSpacing={2} withRowBorders={false} fz="xs">
          <Table.Thead>
            <Table.Tr>
              <Table.Th>#</Table.Th>
              {columns.map(({ name, isInput }, place) => (
                <Table.Th key={place} style={{ whiteSpace: 'nowrap' }}>
                  {isInput ? name : `→ ${name}`}
                </Table.Th>
              ))}
              <Table.Td />
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {rows
              .slice(first, first + PAGE_SIZE)
              .map(objectOf)
              .map((row, place) => {
                const index = first + place;
                return (
                  <Table.Tr key={index}>
                    <Table.Th scope="row" c={isFaulty(index) ? 'var(--bad)' : 'dimmed'}>
                      {index + 1}
                    </Table.Th>
                    {columns.map(({ name, type, isInput }, column) => (
                      <Table.Td key={column}>
                        <Cell
                          label={`${name} in row ${index + 1}`}
                          cell={ownMember(row, name)}
                          isFaulty={isFaulty(index, name)}
                          read={(text) =>
                            readTypedCell(
                              TYPES.find((each) => each === type) ?? 'text',
                              text,
                              isInput,
                            )
                          }
                          onChange={(cell) =>
                            onChange(rows.with(index, withMember(row, name, cell)))
                          }
                        />
                      </Table.Td>
                    ))}
                    <Table.Td>
                      <IconButton
                        icon={X}
                        label={`Remove row ${index + 1}`}
                        onClick={() => onChange(rows.toSpliced(index, 1))}
                      />
                    </Table.Td>
                  </Table.Tr>
                );
              })}
          </Table.Tbody>
        </Table>
      </Table.ScrollContainer>
      <Group justify="space-between" my={4}>
        <AddButton
          onClick={() => {
            onChange([...rows, {}]);
            setPage(Infinity);
          }}
        >
          Add row
        </AddButton>
        {pages > 1 && (
          <Pagination
            size="xs"
            siblings={0}
            withControls={false}
            total={pages}
            value={first / PAGE_SIZE + 1}
            onChange={setPage}
          />
        )}
      </Group>
      <FaultList
        faults={faults.slice(0, 5).map(({ path, message }) => ({ path: rowOf(path), message }))}
      />
    </FieldGroup>
  );
}

interface CellProps {
  label: string;
  cell: Json | undefined;
  isFaulty: boolean;
  read: (text: string) => Json | undefined;
  onChange: (cell: Json | undefined) => void;
}

function Cell({ label, cell, isFaulty, read, onChange }: CellProps) {
  // What is typed stays as it is for as long as it gives the cell's value.
  const [typed, setTyped] = useState<string>();
  const isCurrent = typed !== undefined && cellText(read(typed)) === cellText(cell);
  return (
    <TextInput
      size="xs"
      aria-label={label}
      autoComplete="off"
      error={isFaulty}
      miw={`${Math.min(Math.max(cellText(cell).length, 4), 16) + 1}ch`}
      value={isCurrent ? typed : cellText(cell)}
      onChange={({ target }) => {
        setTyped(target.value);
        onChange(read(target.value));
      }}
    />
  );
}
