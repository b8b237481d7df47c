import { Button, Center, Group, Paper, Table, VisuallyHidden } from '@mantine/core';
import type { ReactNode } from 'react';
import { Empty, Loaded, type EmptyProps, type Query } from './states';
import { Steady } from './steady';

interface TableProps<Item> {
  /** Each heading, with how to fill its column. */
  columns: Record<string, (item: Item) => ReactNode>;
  keyOf: (item: Item) => string;
  actions?: (item: Item) => ReactNode;
}

export function DataTable<Item>({
  items,
  columns,
  keyOf,
  actions,
}: TableProps<Item> & { items: readonly Item[] }) {
  return (
    <Paper withBorder style={{ overflowX: 'auto' }} tabIndex={0}>
      <Steady layout={actions ? items.map(keyOf).join() : ''}>
        <Table className="data-table" highlightOnHover verticalSpacing={9} horizontalSpacing="md">
          <Table.Thead>
            <Table.Tr>
              {Object.keys(columns).map((heading) => (
                <Table.Th key={heading}>{heading}</Table.Th>
              ))}
              {actions && (
                <Table.Th pos="relative">
                  <VisuallyHidden>Actions</VisuallyHidden>
                </Table.Th>
              )}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {items.map((item) => (
              <Table.Tr key={keyOf(item)}>
                {Object.entries(columns).map(([heading, cellOf]) => (
                  <Table.Td key={heading} data-label={heading}>
                    <div>{cellOf(item)}</div>
                  </Table.Td>
                ))}
                {actions && (
                  <Table.Td>
                    <Group gap={6} justify="flex-end" wrap="nowrap">
                      {actions(item)}
                    </Group>
                  </Table.Td>
                )}
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </Steady>
    </Paper>
  );
}

export interface Pages {
  hasNextPage?: boolean;
  isFetchingNextPage?: boolean;
  fetchNextPage?(): unknown;
}

export function More({ of: pages }: { of: Pages }) {
  if (!pages.hasNextPage) return null;
  return (
    <Center>
      <Button
        variant="default"
        loading={pages.isFetchingNextPage}
        onClick={() => void pages.fetchNextPage?.()}
      >
        Show more
      </Button>
    </Center>
  );
}

/** A query's items as a table, or else why there are none. */
export function Listing<Item>({
  query,
  empty,
  ...table
}: TableProps<Item> & { query: Query<Item[]> & Pages; empty: EmptyProps }) {
  return (
    <Loaded query={query}>
      {(items) => (
        <>
          {items.length > 0 ? (
            <DataTable items={items} {...table} />
          ) : (
            <Paper withBorder>
              <Empty {...empty} />
            </Paper>
          )}
          <More of={query} />
        </>
      )}
    </Loaded>
  );
}
