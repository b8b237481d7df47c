import { ActionIcon, Anchor, FileButton, Group, Modal, Stack, Text } from '@mantine/core';
import type { Json, JsonObject } from '@penstock/json';
import { useVirtualizer } from '@tanstack/react-virtual';
import { Download, Maximize2, Upload } from 'lucide-react';
import { useEffect, useMemo, useRef, useState } from 'react';
import { FaultList, FieldGroup, pathOf, useForm } from '../forms/context';
import { AddButton } from '../forms/rows';
import { listOf, objectOf, type Location } from '../forms/schema';
import { IconButton } from '../ui/bits';
import { counted } from '../ui/words';
import { GridRow, ROW_HEIGHT, type RowActions } from './grid-row';
import { columnsOf } from './table-edits';
import './table-grid.css';
import { exportRows, importRows, pasteRows, type Corner } from './table-sheets';

const MOST_LISTED = 5;
/** Copying a longer table after each key would hold the typing up, so a cell is taken when it is left. */
const LONGEST_LIVE_TABLE = 300;

interface Props {
  table: JsonObject;
  at: Location;
  onChange: (rows: Json[]) => void;
}

/** What is wrong with a row, or else worth a look. */
interface Remark {
  row: number;
  column: string | undefined;
  tone: 'bad' | 'warn';
  message: string;
}

/** A decision table's rows, with the ways in from a spreadsheet and out to one. */
export function TableGrid(props: Props) {
  const { table, at, onChange } = props;
  const { isReadOnly } = useForm();
  const [isWide, setWide] = useState(false);
  const [trouble, setTrouble] = useState('');
  const attempt = async (work: () => unknown) => {
    setTrouble('');
    await Promise.resolve()
      .then(work)
      .catch((error: Error) => setTrouble(error.message));
  };
  const onPaste = (text: string, corner: Corner) =>
    void attempt(() => onChange(pasteRows(table, text, corner)));
  const grid = <Grid {...props} height={isWide ? '70dvh' : 340} onPaste={onPaste} />;
  const refusal = (
    <FaultList faults={trouble ? [{ path: '', message: `Nothing was changed. ${trouble}` }] : []} />
  );
  return (
    <FieldGroup
      label="Rows"
      description="An empty input matches anything. Write a list as SP|RJ, and a range as [0..10) or >= 10. You can paste cells from a spreadsheet."
      at={at}
    >
      <Stack gap={6}>
        <Group gap={4}>
          <Text size="xs" c="dimmed" flex={1}>
            {counted(listOf(table.rows).length, 'row')}
          </Text>
          {!isReadOnly && (
            <FileButton
              accept=".csv,.tsv,.txt"
              inputProps={{ 'aria-label': 'CSV file', value: '' }}
              onChange={(file) =>
                void attempt(async () => file && onChange(await importRows(table, file)))
              }
            >
              {({ onClick }) => <IconButton icon={Upload} label="Import CSV" onClick={onClick} />}
            </FileButton>
          )}
          {/* A link still works inside the disabled form of someone who may only read. */}
          <ActionIcon
            component="a"
            href="#"
            variant="subtle"
            color="gray"
            aria-label="Export CSV"
            title="Export CSV"
            onClick={(event) => {
              event.preventDefault();
              void attempt(() => exportRows(table));
            }}
          >
            <Download size={16} />
          </ActionIcon>
          {!isReadOnly && (
            <IconButton
              icon={Maximize2}
              label="Open the table wide"
              onClick={() => setWide(true)}
            />
          )}
        </Group>
        {isWide ? (
          <Modal opened size="100%" title="Rows" onClose={() => setWide(false)}>
            {grid}
            {refusal}
          </Modal>
        ) : (
          <>
            {grid}
            {refusal}
          </>
        )}
      </Stack>
    </FieldGroup>
  );
}

function useRemarks(at: Location): Remark[] {
  const { faults, warnings = [] } = useForm();
  const prefix = `${pathOf(at)}[`;
  const all = [
    ...faults.map(({ path, message }) => ({ path, message, tone: 'bad' as const })),
    ...warnings.map((line) => ({
      path: line.split(': ', 1)[0] ?? '',
      message: line.replace(/^\S+: /, ''),
      tone: 'warn' as const,
    })),
  ];
  return all
    .filter(({ path }) => path.startsWith(prefix))
    .map(({ path, message, tone }) => {
      const row = parseInt(path.slice(prefix.length));
      return { row, column: path.slice(pathOf([...at, row]).length) || undefined, tone, message };
    });
}

/** Only the rows in view are drawn, so a table of any length scrolls alike. */
function Grid({
  table,
  at,
  onChange,
  height,
  onPaste,
}: Props & { height: string | number; onPaste: (text: string, corner: Corner) => void }) {
  const rows = listOf(table.rows);
  const columns = useMemo(() => columnsOf(table), [table.inputs, table.outputs]);
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 6,
    scrollPaddingEnd: ROW_HEIGHT,
  });
  const remarks = useRemarks(at);
  // A remark about two rows marks both.
  const tones = new Map(
    remarks.flatMap(({ row, message, tone }) =>
      [row, ...[...message.matchAll(/rows\[(\d+)\]/g)].map(([, each]) => Number(each))].map(
        (each) => [each, tone] as const,
      ),
    ),
  );
  const { row: hit, rows: hits } = objectOf(useForm().tested);
  const matched = [hit, ...listOf(hits)].flatMap((number) =>
    typeof number === 'number' ? number - 1 : [],
  );
  // A test ends while its own panel hides this one, which cannot scroll until it is shown.
  const isShown = Boolean(list.scrollRect?.height);
  useEffect(() => {
    if (isShown && matched[0] !== undefined) list.scrollToIndex(matched[0], { align: 'center' });
  }, [isShown, matched[0]]);

  // The rows are drawn again only when they change, so what they call must stay the same.
  const latest = useRef({ rows, onChange, onPaste });
  latest.current = { rows, onChange, onPaste };
  const actions = useMemo<RowActions>(
    () => ({
      set: (index, row) => latest.current.onChange(latest.current.rows.with(index, row)),
      remove: (index) => latest.current.onChange(latest.current.rows.toSpliced(index, 1)),
      paste: (text, corner) => latest.current.onPaste(text, corner),
      focus: ({ row, column }) =>
        scroller.current?.querySelector<HTMLElement>(`[data-cell="${row} ${column}"]`)?.focus(),
    }),
    [],
  );

  return (
    <>
      <div
        className="grid"
        ref={scroller}
        role="table"
        aria-label="Rows"
        aria-rowcount={rows.length + 1}
        tabIndex={0}
        style={{ maxHeight: height, '--columns': columns.length }}
      >
        <div role="row" className="grid-row grid-head" aria-rowindex={1}>
          <span role="columnheader">#</span>
          {columns.map(({ name, isInput }, place) => (
            <span key={place} role="columnheader" title={name}>
              {isInput || '→ '}
              {name || 'unnamed'}
            </span>
          ))}
          <span role="cell" />
        </div>
        <div role="rowgroup" style={{ height: list.getTotalSize(), position: 'relative' }}>
          {list.getVirtualItems().map(({ index }) => (
            <GridRow
              key={index}
              index={index}
              row={objectOf(rows[index])}
              columns={columns}
              tone={tones.get(index) ?? (matched.includes(index) ? 'good' : undefined)}
              faultyColumns={remarks
                .flatMap(({ row, column }) => (row === index && column) || [])
                .join('\n')}
              isLive={rows.length <= LONGEST_LIVE_TABLE}
              actions={actions}
            />
          ))}
        </div>
      </div>
      <AddButton
        onClick={() => {
          onChange([...rows, {}]);
          requestAnimationFrame(() => list.scrollToIndex(rows.length));
        }}
      >
        Add row
      </AddButton>
      {remarks.slice(0, MOST_LISTED).map(({ row, message, tone }, place) => (
        <Anchor
          key={place}
          component="button"
          type="button"
          size="xs"
          ta="left"
          c={`var(--${tone})`}
          className="prose"
          onClick={() => list.scrollToIndex(row, { align: 'center' })}
        >
          Row {row + 1}: {message.replace(/ \(rows\[\d+\]\)/g, '')}
        </Anchor>
      ))}
    </>
  );
}
