import { useVirtualizer } from '@tanstack/react-virtual';
import { ChevronRight, Workflow } from 'lucide-react';
import { useEffect, useRef, type KeyboardEvent } from 'react';
import { TypeTile } from '../graph/node-card';
import { toneOfStep } from '../ui/tones';
import { duration } from '../ui/words';
import type { Row, Tree } from './rows';

const ROW_HEIGHT = 34;
const TICKS = [0, 0.25, 0.5, 0.75];

interface Props {
  tree: Tree;
  chosen: string;
  onChoose: (key: string) => void;
}

/** Only the rows in view are drawn, so a run of any length opens at once. */
export function Waterfall({ tree: { all, toggle }, chosen, onChoose }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: all.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 12,
  });
  const span = all.reduce((latest, { start, length }) => Math.max(latest, start + length), 0.001);
  const at = all.findIndex(({ key }) => key === chosen);
  useEffect(() => list.scrollToIndex(at), [chosen]);

  function choose(row: Row | undefined): void {
    if (!row) return;
    if (!row.run && !row.isOpen) toggle(row.key);
    onChoose(row.key);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const fold = (isOpen: boolean) => () => all[at]?.isOpen === isOpen && toggle(chosen);
    const go = (index: number) => () => onChoose(all[index]?.key ?? chosen);
    const act = {
      ArrowDown: go(at + 1),
      ArrowUp: go(at - 1),
      Home: go(0),
      End: go(all.length - 1),
      ArrowRight: fold(false),
      ArrowLeft: fold(true),
    }[event.key];
    if (!act) return;
    event.preventDefault();
    act();
  }

  const items = list.getVirtualItems();
  return (
    <>
      <div className="fall-row fall-axis" aria-hidden>
        <span />
        <span />
        <div className="fall-lane">
          {TICKS.map((share) => (
            <span key={share} style={{ left: `${share * 100}%` }}>
              {share ? duration(span * share) : '0'}
            </span>
          ))}
        </div>
      </div>
      <div
        className="fall"
        ref={scroller}
        role="tree"
        aria-label="Steps"
        tabIndex={0}
        aria-activedescendant={items.some(({ index }) => index === at) ? `row-${at}` : undefined}
        onKeyDown={onKeyDown}
      >
        <div style={{ height: list.getTotalSize(), position: 'relative' }}>
          {items.flatMap(({ index, start }) => {
            const row = all[index];
            if (!row) return [];
            return (
              <div
                key={row.key}
                id={`row-${index}`}
                className="fall-row"
                role="treeitem"
                aria-level={row.depth + 1}
                aria-selected={index === at}
                aria-expanded={row.isOpen}
                data-tone={toneOfStep({ status: row.status, branch: row.step?.branch ?? null })}
                style={{ translate: `0 ${start}px` }}
                onClick={() => choose(row)}
              >
                <Name row={row} onToggle={() => toggle(row.key)} />
                <span className="fall-time figures">{row.run && duration(row.length)}</span>
                <div className="fall-lane">{row.run && <Bar row={row} span={span} />}</div>
              </div>
            );
          })}
        </div>
      </div>
    </>
  );
}

function Name({
  row: { depth, title, status, step, isOpen },
  onToggle,
}: {
  row: Row;
  onToggle: () => void;
}) {
  const branch = step?.branch === 'success' ? undefined : step?.branch;
  const tries = step?.attempts?.length ?? 0;
  return (
    <div className="fall-name" style={{ paddingLeft: depth * 16 }}>
      <span
        className="fall-fold"
        aria-hidden
        onClick={(event) => {
          event.stopPropagation();
          if (isOpen !== undefined) onToggle();
        }}
      >
        {isOpen !== undefined && (
          <ChevronRight size={14} style={{ rotate: isOpen ? '90deg' : '0deg' }} />
        )}
      </span>
      {step ? (
        <TypeTile type={step.type} size={22} />
      ) : (
        <Workflow size={16} style={{ flex: 'none', margin: 3 }} />
      )}
      <span className="fall-title" data-run={!step || undefined}>
        {title}
      </span>
      {branch && <small>→ {branch}</small>}
      {tries > 1 && <small>{tries} attempts</small>}
      {status !== 'SUCCEEDED' && <small className="fall-status">{status.toLowerCase()}</small>}
    </div>
  );
}

/** Where a step was tried several times, each attempt is solid and the pauses between them are faint. */
function Bar({ row: { start, length, step, status }, span }: { row: Row; span: number }) {
  const place = (from: number, size: number) => ({
    left: `${(100 * from) / span}%`,
    width: `${(100 * size) / span}%`,
  });
  const attempts = step?.attempts ?? [];
  const offset = (time: string) => start + Date.parse(time) - Date.parse(step?.startedAt ?? time);
  const hasRetries = attempts.length > 1;
  return (
    <>
      <span
        className="fall-bar"
        data-faint={hasRetries || undefined}
        data-live={status === 'RUNNING' || status === 'WAITING' || undefined}
        style={place(start, length)}
      />
      {hasRetries &&
        attempts.map(({ startedAt, durationMs, error }, index) => (
          <span
            key={index}
            className="fall-bar"
            data-tone={error ? 'bad' : 'good'}
            style={place(offset(startedAt), durationMs)}
          />
        ))}
    </>
  );
}
