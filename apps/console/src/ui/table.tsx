import { Button, Center, Group, Paper, Table, TextInput, VisuallyHidden } from '@mantine/core';
import { Search } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Empty, Loaded, type EmptyProps, type Query } from './states';
import { Steady } from './steady';
import { whole } from './words';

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

/** Drawing thousands of rows at once would hold the page up for seconds. */
const ROWS_AT_A_TIME = 100;

/** The first items of a long list, and the `pages` with which `More` adds the next. */
export function useInParts<Item>(items: readonly Item[], size = ROWS_AT_A_TIME) {
  const [count, setCount] = useState(size);
  const pages = { hasNextPage: items.length > count, fetchNextPage: () => setCount(count + size) };
  return { shown: items.slice(0, count), pages };
}

/** Whether the words are in one of an item's texts, or in one of its lists of texts. */
const mentions = (item: object, words: string) =>
  Object.entries(item)
    .flatMap(([name, value]) => (name === '$typeName' ? [] : value))
    .some((value) => typeof value === 'string' && value.toLowerCase().includes(words));

/** A list that has been read whole. A long one is drawn a part at a time, and gets a search box. */
export function LongTable<Item extends object>({
  items,
  isSearchable = true,
  rowsAtATime = ROWS_AT_A_TIME,
  ...table
}: TableProps<Item> & { items: readonly Item[]; isSearchable?: boolean; rowsAtATime?: number }) {
  const [typed, setTyped] = useState('');
  const words = typed.trim().toLowerCase();
  const matches = words ? items.filter((item) => mentions(item, words)) : items;
  const { shown, pages } = useInParts(matches, rowsAtATime);
  return (
    <>
      {isSearchable && (items.length > ROWS_AT_A_TIME || typed) && (
        <TextInput
          type="search"
          aria-label="Search this list"
          placeholder={`Search these ${whole(items.length)}`}
          maw={340}
          leftSection={<Search size={15} />}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
      )}
      <DataTable items={shown} {...table} />
      <More of={pages} />
    </>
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
export function Listing<Item extends object>({
  query,
  empty,
  isSearchable,
  ...table
}: TableProps<Item> & { query: Query<Item[]> & Pages; empty: EmptyProps; isSearchable?: boolean }) {
  return (
    <Loaded query={query}>
      {(items) => (
        <>
          {items.length === 0 ? (
            <Paper withBorder>
              <Empty {...empty} />
            </Paper>
          ) : 'fetchNextPage' in query ? (
            <DataTable items={items} {...table} />
          ) : (
            <LongTable items={items} isSearchable={isSearchable} {...table} />
          )}
          <More of={query} />
        </>
      )}
    </Loaded>
  );
}
