import { Button, Divider, SegmentedControl, Stack, Tabs } from '@mantine/core';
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
import type { Definition } from '../graph/model';
import { useCan } from '../session/session';
import { BacktestPanel } from '../try/backtest-panel';
import { useSample } from '../try/sample';
import { withTest } from '../try/save-as-test';
import { useSavedTests } from '../try/saved-tests';
import { SavedTestsPanel } from '../try/saved-tests-panel';
import { TestPanel, useTest } from '../try/test-panel';
import { IconButton } from '../ui/bits';
import { Question } from '../ui/question';
import { tidy } from './edits';
import { faultOverlay, Faults } from './faults';
import type { Draft } from './history';
import { LeavingGuard } from './leaving';
import { SaveButtons } from './save-buttons';
import { undoOrRedo, useShortcuts } from './shortcuts';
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
  /** Unset where the draft cannot become a candidate. */
  onSaveCandidate?: (() => void) | undefined;
  /** The definition that is in force. */
  saved?: Definition;
}

export function Editor({
  draft,
  pipeline,
  isGate,
  saved,
  onSave,
  onSaveCandidate,
  ...state
}: Props) {
  const { isChanged, isSaving } = state;
  const can = useCan();
  const isReadOnly = !can(PipelineService.method.updatePipeline);
  const bench = useWorkbench(draft, isGate);
  const { check, checked, settled } = bench;
  const offered = {
    step: true,
    test: can(TestService.method.testPipeline),
    tests: true,
    backtest: pipeline !== undefined && can(TestService.method.backtestPipeline),
  };
  const panel = ownMember(offered, bench.panel) ? bench.panel : 'step';
  const sample = useSample(pipeline);
  const test = useTest(settled, sample.value);
  const savedTests = useSavedTests(settled, draft.tests, panel === 'tests');
  const [isLeavingJson, askToLeaveJson] = useState(false);
  const { isReadable, onUnreadable } = useReadability();
  const [view, setView] = useState('Graph');
  const [framing, reframe] = useReducer((count: number) => count + 1, 0);
  const faults = useMemo(() => faultOverlay(checked, check.violations), [checked, check]);
  // A fault that may just have been fixed holds nothing up, since the server checks the draft too.
  const isSound = (bench.isChecking || check.violations.length === 0) && isReadable;
  useShortcuts(bench, isReadOnly || view !== 'Graph');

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
      <Divider orientation="vertical" mx={6} my={6} visibleFrom="xs" />
      <IconButton
        icon={Undo2}
        label="Undo"
        disabled={!draft.canUndo}
        onClick={() => undoOrRedo(bench, 'undo')}
      />
      <IconButton
        icon={Redo2}
        label="Redo"
        disabled={!draft.canRedo}
        onClick={() => undoOrRedo(bench, 'redo')}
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
        <div className="toolbar" style={{ justifyContent: 'flex-end' }}>
          {!isReadOnly && (
            <fieldset className="bare" disabled={!isReadable && view === 'JSON'}>
              {changes}
            </fieldset>
          )}
          <span style={{ flex: 1 }} />
          <Faults bench={bench} />
          <SegmentedControl
            size="xs"
            aria-label="View"
            data={['Graph', 'JSON']}
            value={view}
            onChange={(next) => (isReadable ? setView(next) : askToLeaveJson(true))}
            disabled={!isReadable && view !== 'JSON'}
          />
          {!isReadOnly && (
            <SaveButtons
              bench={bench}
              saved={saved}
              isSound={isSound}
              {...state}
              onSave={onSave}
              onSaveCandidate={onSaveCandidate}
            />
          )}
        </div>
        {view === 'JSON' ? (
          asJson
        ) : (
          <div className="canvas">
            <Canvas
              model={bench.model}
              prefix={bench.prefix}
              overlay={
                (panel === 'test' && test.overlay) ||
                (panel === 'tests' && savedTests.overlay) ||
                faults
              }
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
          <Tabs.Tab value="tests">Saved tests</Tabs.Tab>
          {offered.backtest && <Tabs.Tab value="backtest">Backtest</Tabs.Tab>}
        </Tabs.List>
        {/* A read-only form has no field that could take the focus, and still has to scroll by keyboard. */}
        <Tabs.Panel value="step" tabIndex={isReadOnly ? 0 : undefined}>
          <StepPanel
            bench={bench}
            sample={sample.value}
            lastTest={test.isCurrent ? test.run : undefined}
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
              onSaveAsTest={
                isReadOnly
                  ? undefined
                  : (added) => {
                      draft.make({ replace: { tests: withTest(draft.tests, added) } });
                      bench.showPanel('tests');
                    }
              }
            />
          )}
        </Tabs.Panel>
        <Tabs.Panel value="tests">
          {panel === 'tests' && (
            <SavedTestsPanel
              {...savedTests}
              tests={draft.tests}
              onChange={isReadOnly ? undefined : (tests) => draft.make({ replace: { tests } })}
            />
          )}
        </Tabs.Panel>
        <Tabs.Panel value="backtest">
          {pipeline && !isReadOnly && (
            <BacktestPanel pipeline={pipeline} definition={settled} isSound={isSound} />
          )}
        </Tabs.Panel>
      </Tabs>
      <LeavingGuard isChanged={(isChanged || !isReadable) && !isSaving} />
      {isLeavingJson && (
        <Question
          title="Leave the JSON?"
          yes="Discard the text"
          no="Keep editing"
          onNo={() => askToLeaveJson(false)}
          onYes={() => {
            askToLeaveJson(false);
            setView('Graph');
          }}
        >
          It is not valid yet, so what you have typed since it last was would be lost.
        </Question>
      )}
    </div>
  );
}
