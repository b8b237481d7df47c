import { useQuery } from '@connectrpc/connect-query';
import type { ButtonProps } from '@mantine/core';
import {
  DeadLetterService,
  DurableRunService,
  isFinal,
  MAIN_HANDLER,
  PipelineService,
  type Replay,
  type ReplayDeadLettersResponse,
  type RunDocument,
} from '@penstock/api';
import { useState } from 'react';
import { useNavigate } from 'react-router';
import { v4 as uuid } from 'uuid';
import { codeOf } from '../pipelines/queries';
import { useCan } from '../session/session';
import { Action, confirmDone, warn } from '../ui/action';
import { PassedOver } from './passed-over';

const { pauseRun, resumeRun, cancelRun, killRun, resetRun } = DurableRunService.method;
const { replayDeadLetters, discardDeadLetters } = DeadLetterService.method;

export function DeadLetterControls({ id, look }: { id: string; look?: ButtonProps }) {
  const navigate = useNavigate();
  const [passedOver, setPassedOver] = useState<Replay[]>([]);
  const follow = ({ replays }: ReplayDeadLettersResponse) => {
    const [replay] = replays;
    setPassedOver(replay?.refusal ? replays : []);
    if (replay?.runId) void navigate(`/runs/${replay.runId}`);
    else if (replay?.startedEarlier) warn(['It has been replayed before.']);
  };
  return (
    <>
      <Action
        variant="filled"
        {...look}
        method={replayDeadLetters}
        input={{ runIds: [id] }}
        onDone={follow}
      >
        Replay
      </Action>
      <PassedOver replays={passedOver} onReplayed={follow} onClose={() => setPassedOver([])} />
      <Action
        {...look}
        method={discardDeadLetters}
        input={{ runIds: [id] }}
        warning="It can then no longer be replayed."
        onDone={() => confirmDone('Discarded.')}
      >
        Discard
      </Action>
    </>
  );
}

export function RunControls({ run }: { run: RunDocument }) {
  const { id, kind, status, deadLetter, handler, pipelineId } = run;
  const { getPipeline } = PipelineService.method;
  const { data } = useQuery(
    getPipeline,
    { pipeline: pipelineId ?? '' },
    { enabled: useCan()(getPipeline) && handler === MAIN_HANDLER, retry: false },
  );
  // A workflow's id runs once.
  const canRepeat =
    handler !== MAIN_HANDLER ||
    !run.targetKey ||
    (data?.pipeline && codeOf(data.pipeline)?.kind !== 'workflow');
  const navigate = useNavigate();
  const [idempotencyKey] = useState(() => uuid());
  if (kind !== 'DURABLE') return null;
  if (deadLetter === 'OPEN') return <DeadLetterControls id={id} />;
  const isLive = !isFinal(status);
  const again = `${isLive ? 'This run is killed, and a' : 'A'} new one starts on the same input, with the current version. It does everything again, requests included.`;
  return (
    <>
      {status === 'PAUSED' && (
        <Action variant="filled" method={resumeRun} input={{ id }}>
          Resume
        </Action>
      )}
      {isLive && status !== 'PAUSED' && (
        <Action method={pauseRun} input={{ id }}>
          Pause
        </Action>
      )}
      {isLive && (
        <Action
          method={cancelRun}
          input={{ id }}
          warning="It stops at its next wait, and so do its children. Its code can still clean up."
        >
          Cancel run
        </Action>
      )}
      {isLive && (
        <Action
          method={killRun}
          input={{ id }}
          warning="It stops at once, with its children, and cleans nothing up."
        >
          Kill
        </Action>
      )}
      {canRepeat && (
        <Action
          method={resetRun}
          input={{ id, idempotencyKey }}
          warning={again}
          onDone={(answer) => navigate(`/runs/${answer.run?.id}`)}
        >
          Run again
        </Action>
      )}
    </>
  );
}
