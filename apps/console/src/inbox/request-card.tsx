import { Anchor, Button, Group, Paper, Stack, Text, Title } from '@mantine/core';
import { commentLine, RunService, specOf, standingOf, voteLine, type Request } from '@penstock/api';
import { parseJson } from '@penstock/json';
import { AppWindow, ClipboardList, KeyRound, MessageCircleQuestion, UserCheck } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'react-router';
import { useCan } from '../session/session';
import { Pill, Time } from '../ui/bits';
import { JsonView } from '../ui/json-view';
import { toneOf } from '../ui/tones';
import { actorName } from '../ui/words';
import { messageAbove, Widget } from '../widgets/widget';
import { AnswerForm } from './answer-form';

const ICONS = new Map([
  ['question', MessageCircleQuestion],
  ['grant', KeyRound],
  ['input', ClipboardList],
  ['widget', AppWindow],
]);

interface Props {
  request: Request;
  isInRun?: boolean;
  /** Its page is shown without being asked for. */
  isAlone?: boolean;
}

export function RequestCard({ request, isInRun, isAlone = false }: Props) {
  const { id, status, runId, pipelineKey, votes, comments, answer, refusal, createdAt, expiresAt } =
    request;
  const { kind, title, quorum = 1, widget } = specOf(request);
  const [showsPage, setShowsPage] = useState(isAlone);
  const message = showsPage ? messageAbove(request) : specOf(request).message;
  const Icon = ICONS.get(kind) ?? UserCheck;
  const isOpen = status === 'PENDING';
  const hasForm = !widget || (kind === 'approval' && !showsPage);
  const origin = pipelineKey || actorName(request.openedBy);
  const canSeeRun = useCan()(RunService.method.getRun) && runId && !isInRun;
  return (
    <Paper component="article" aria-label={title} withBorder p="md" flex="none">
      <Stack gap="sm">
        <Group gap="sm" wrap="nowrap" align="flex-start">
          <span
            className="tile"
            data-tone={isOpen ? 'human' : 'quiet'}
            style={{ width: 36, height: 36 }}
          >
            <Icon size={18} />
          </span>
          <div style={{ minWidth: 0 }}>
            <Title order={2} className="prose">
              <Anchor component={Link} to={`/inbox/${id}`} inherit c="inherit">
                {title}
              </Anchor>
            </Title>
            <Text size="xs" c="dimmed">
              {canSeeRun ? (
                <Anchor component={Link} to={`/runs/${runId}`} inherit underline="always">
                  {origin}
                </Anchor>
              ) : (
                origin
              )}{' '}
              · <Time at={createdAt} />
              {isOpen && expiresAt && (
                <>
                  {' '}
                  · expires <Time at={expiresAt} />
                </>
              )}
            </Text>
          </div>
        </Group>
        {message && (
          <Text size="sm" className="prose">
            {message}
          </Text>
        )}
        {(!isOpen || quorum > 1) && (
          <div>
            <Pill tone={answer?.actionId === 'deny' ? 'bad' : toneOf(status)}>
              {standingOf(request)}
            </Pill>
          </div>
        )}
        {answer?.text && (
          <Text size="sm" className="prose inset">
            {answer.text}
          </Text>
        )}
        {answer?.dataJson && <JsonView value={parseJson(answer.dataJson)} label="Answer" />}
        {votes.length + comments.length > 0 && (
          <Text size="xs" c="dimmed" className="prose">
            {[
              ...votes.map((vote) => voteLine(request, vote)),
              ...comments.map((comment) => commentLine(request, comment)),
            ].join('\n')}
          </Text>
        )}
        {isOpen && widget && showsPage && <Widget id={id} />}
        {isOpen && widget && (!showsPage || kind === 'approval') && (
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
        {isOpen && refusal && (
          <Text size="sm" c="dimmed">
            {refusal}
          </Text>
        )}
        {isOpen && !refusal && hasForm && <AnswerForm request={request} />}
      </Stack>
    </Paper>
  );
}
