import { Button, Divider, SegmentedControl, Stack, Tabs } from '@mantine/core';
import { useHotkeys } from '@mantine/hooks';
import { PipelineService, TestService, type Pipeline } from '@penstock/api';
import { ownMember } from '@penstock/json';
import { Network, Plus, Redo2, Undo2 } from 'lucide-react';
import { useMemo, useReducer, useState } from 'react';
import { FaultList, FormContext } from '../forms/context';
import { useReadability } from '../forms/form';
import { JsonField } from '../forms/scalars';
import { Canvas } from '../graph/canvas';
import { NOTHING } from '../graph/elements';
import { Trail } from '../graph/graph-view';
import { useCan } from '../session/session';
import { BacktestPanel } from '../try/backtest-panel';
import { useSample } from '../try/sample';
import { TestPanel, useTest } from '../try/test-panel';
import { IconButton } from '../ui/bits';
import { tidy } from './edits';
import { faultOverlay, Faults } from './faults';
import type { Draft } from './history';
import { LeavingGuard } from './leaving';
import { travel, useShortcuts } from './shortcuts';
import { StepPanel } from './step-panel';
import { useWorkbench } from './workbench';

interface Props {
  draft: Draft;
  /** Unset until it has been saved. */
  pipeline?: Pipeline;
  /** Callers ask it as a gate, so it cannot have the steps that are for durable runs. */
  isGate: boolean;
  isChanged: boolean;
  isSaving: boolean;
  onSave: () => void;
}

export function Editor({ draft, pipeline, isGate, isChanged, isSaving, onSave }: Props) {
  const can = useCan();
  const isReadOnly = !can(PipelineService.method.updatePipeline);
  const bench = useWorkbench(draft, isGate);
  const { check, settled } = bench;
  const offered = {
    step: true,
    test: can(TestService.method.testPipeline),
    backtest: pipeline !== undefined && can(TestService.method.backtestPipeline),
  };
  const panel = ownMember(offered, bench.panel) ? bench.panel : 'step';
  const sample = useSample(pipeline);
  const test = useTest(settled);
  const { isReadable, onUnreadable } = useReadability();
  const [view, setView] = useState('Graph');
  const [framing, reframe] = useReducer((count: number) => count + 1, 0);
  const faults = useMemo(() => faultOverlay(settled, check.violations), [settled, check]);
  const isSound = check.violations.length === 0 && isReadable;
  const canSave = isSound && !isReadOnly && !isSaving;
  useShortcuts(bench, isReadOnly || view !== 'Graph');
  useHotkeys([['mod+s', () => canSave && onSave()]], []);

  const changes = (
    <>
      <Button
        size="compact-sm"
        variant="light"
        leftSection={<Plus size={15} />}
        onClick={() => bench.show(NOTHING)}
      >
        Add step
      </Button>
      <Divider orientation="vertical" mx={6} my={6} />
      <IconButton
        icon={Undo2}
        label="Undo"
        disabled={!draft.canUndo}
        onClick={() => travel(bench, 'undo')}
      />
      <IconButton
        icon={Redo2}
        label="Redo"
        disabled={!draft.canRedo}
        onClick={() => travel(bench, 'redo')}
      />
      <IconButton
        icon={Network}
        label="Lay out automatically"
        onClick={() => {
          bench.edit(tidy);
          reframe();
        }}
      />
    </>
  );
  const asJson = (
    <div className="page-body">
      <Stack
        renderRoot={(props) => <fieldset {...props} disabled={isReadOnly} />}
        className="field-group"
      >
        <FormContext value={{ root: {}, faults: [], onUnreadable }}>
          <JsonField
            schema={{}}
            label="Definition"
            isBare
            rows={22}
            at={[]}
            value={draft.definition}
            onChange={(next) =>
              draft.make({ edit: () => next, typing: { place: 'json', at: performance.now() } })
            }
          />
        </FormContext>
        <FaultList faults={check.violations} />
      </Stack>
    </div>
  );

  return (
    <div className="split">
      <div className="column">
        <div className="toolbar">
          {!isReadOnly && changes}
          <span style={{ flex: 1 }} />
          <Faults bench={bench} />
          <SegmentedControl
            size="xs"
            aria-label="View"
            data={['Graph', 'JSON']}
            value={view}
            onChange={setView}
            disabled={!isReadable}
          />
          {!isReadOnly && (
            <Button
              size="xs"
              fz="sm"
              ml={6}
              variant={isChanged ? 'filled' : 'default'}
              disabled={!isSound}
              loading={isSaving}
              onClick={onSave}
            >
              Save
            </Button>
          )}
        </div>
        {view === 'JSON' ? (
          asJson
        ) : (
          <div className="canvas">
            <Canvas
              model={bench.model}
              prefix={bench.prefix}
              overlay={(panel === 'test' && test.overlay) || faults}
              selection={bench.selection}
              onSelect={bench.select}
              onOpen={bench.open}
              onClickNode={panel === 'step' ? undefined : () => bench.showPanel('step')}
              gestures={isReadOnly ? undefined : bench.gestures}
              framing={framing}
            />
            <Trail
              around={bench.around}
              nesting={bench.nesting}
              onGo={(nesting) => bench.show(NOTHING, nesting)}
            />
          </div>
        )}
      </div>
      <Tabs
        // React Flow takes no key from within "nokey", so Backspace on a button here deletes no step.
        className="panel column nokey"
        value={panel}
        keepMountedMode="display-none"
        onChange={bench.showPanel}
      >
        <Tabs.List>
          <Tabs.Tab value="step">Step</Tabs.Tab>
          {offered.test && <Tabs.Tab value="test">Test</Tabs.Tab>}
          {offered.backtest && <Tabs.Tab value="backtest">Backtest</Tabs.Tab>}
        </Tabs.List>
        <Tabs.Panel value="step">
          <StepPanel
            bench={bench}
            sample={sample.value}
            isReadOnly={isReadOnly}
            onUnreadable={onUnreadable}
          />
        </Tabs.Panel>
        <Tabs.Panel value="test">
          {panel === 'test' && (
            <TestPanel
              test={test}
              definition={settled}
              pipeline={pipeline}
              sample={sample}
              isSound={isSound}
              isDraft={!isReadOnly}
            />
          )}
        </Tabs.Panel>
        <Tabs.Panel value="backtest">
          {pipeline && !isReadOnly && (
            <BacktestPanel pipeline={pipeline} definition={settled} isSound={isSound} />
          )}
        </Tabs.Panel>
      </Tabs>
      <LeavingGuard isChanged={isChanged && !isSaving} />
    </div>
  );
}
