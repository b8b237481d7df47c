import { Button, Paper, Stack, Text } from '@mantine/core';
import { specOf, type Request } from '@penstock/api';
import { APPROVE } from '@penstock/graph';
import { parseJson } from '@penstock/json';
import { useState } from 'react';
import { JsonView } from '../ui/json-view';
import { useRefusal } from '../ui/refusal';
import { Standing } from '../ui/standing';
import { Steady } from '../ui/steady';
import { messageAbove, Widget } from '../widgets/widget';
import { useAnswerData } from './answer-data';
import { AnswerForm } from './answer-form';
import { Held } from './held';
import { RequestHeading } from './request-heading';
import { Line, Votes } from './votes';

/** The room, in pixels, that an open card keeps for what may happen while it is shown. */
const ROOM = { outcome: 56, comment: 17, vote: 68, voteWithData: 104 };

interface Props {
  request: Request;
  isInRun?: boolean;
  /** It has the view to itself, so its page is shown without being asked for, and it may grow. */
  isAlone?: boolean;
}

/** A request, with the means to answer it. No answer, the person's own or another's, resizes it. */
export function RequestCard({ request, isInRun = false, isAlone = false }: Props) {
  const { id, status, votes, comments, refusal } = request;
  const { kind, title, message, quorum = 1, denyQuorum = 1, widget, ...spec } = specOf(request);
  const [showsPage, setShowsPage] = useState(isAlone);
  const data = useAnswerData(request);
  const { watch, alert, isTooLate } = useRefusal();
  const [atFirst] = useState(request);
  const wasOpen = atFirst.status === 'PENDING';
  const isOpen = status === 'PENDING' && !isTooLate;
  const canAnswer = isOpen && !refusal;
  const hasPage = isOpen && widget && showsPage;
  const hasForm = canAnswer && (!widget || (kind === 'approval' && !showsPage));
  const isQuorum = Math.max(quorum, denyQuorum) > 1;
  const room = isQuorum ? (data.schema ? ROOM.voteWithData : ROOM.vote) : ROOM.comment;
  const text = showsPage ? messageAbove(isAlone ? request : atFirst) : message;

  return (
    <Paper component="article" aria-label={title} withBorder p="md" flex="none">
      <Steady layout={`${showsPage} ${isOpen} ${Boolean(alert)}`}>
        <Stack gap="sm">
          <RequestHeading request={request} isInRun={isInRun} wasOpen={wasOpen} />
          {text && (
            <Text size="sm" className="prose">
              {text}
            </Text>
          )}
          <Held
            key={String(showsPage)}
            isFixed={wasOpen && !isAlone && !canAnswer && !hasPage}
            least={wasOpen ? ROOM.outcome : 0}
          >
            {!canAnswer && alert}
            {!canAnswer && <Outcome request={request} />}
            {canAnswer && (isQuorum || spec.commentsOnly) && (
              <Held isFixed least={room}>
                {isQuorum && <Standing request={request} />}
                {votes.length + comments.length > 0 ? (
                  <Votes request={request} data={data} />
                ) : (
                  <Line>Nobody has answered yet.</Line>
                )}
              </Held>
            )}
            {hasPage && <Widget id={id} watch={watch} />}
            {isOpen && widget && (!showsPage || (kind === 'approval' && canAnswer)) && (
              <div>
                <Button
                  className="answer"
                  variant={showsPage ? 'subtle' : 'filled'}
                  onClick={() => setShowsPage(!showsPage)}
                >
                  {showsPage ? 'Show the other answers' : widget.label}
                </Button>
              </div>
            )}
            {hasForm && <AnswerForm request={request} data={data} watch={watch} />}
            {canAnswer && alert}
          </Held>
        </Stack>
      </Steady>
    </Paper>
  );
}

/** How a request stands for someone who cannot answer it, or can no longer. */
function Outcome({ request }: { request: Request }) {
  const { status, answer, refusal, votes, comments } = request;
  const { kind, quorum = 1 } = specOf(request);
  const isOpen = status === 'PENDING';
  const granted = kind === 'grant' && answer?.actionId === APPROVE && answer.approvedCapabilities;
  return (
    <>
      {(!isOpen || quorum > 1) && <Standing request={request} />}
      {answer?.text && (
        <Text size="sm" className="prose inset">
          {answer.text}
        </Text>
      )}
      {granted && <Line>{`It gives ${granted.join(', ') || 'nothing'}.`}</Line>}
      {answer?.dataJson && <JsonView value={parseJson(answer.dataJson)} label="Answer" />}
      {votes.length + comments.length > 0 && <Votes request={request} />}
      {isOpen && (
        <Text size="sm" c="dimmed">
          {refusal}
        </Text>
      )}
    </>
  );
}
