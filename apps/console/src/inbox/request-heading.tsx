import { Anchor, Group, Text, Title } from '@mantine/core';
import { RunService, specOf, type Request } from '@penstock/api';
import { AppWindow, ClipboardList, KeyRound, MessageCircleQuestion, UserCheck } from 'lucide-react';
import { Link } from 'react-router';
import { useCan } from '../session/session';
import { Time } from '../ui/bits';
import { actorName } from '../ui/words';

const ICONS = new Map([
  ['question', MessageCircleQuestion],
  ['grant', KeyRound],
  ['input', ClipboardList],
  ['widget', AppWindow],
]);

interface Props {
  request: Request;
  isInRun: boolean;
  /** It was open when its card was first shown, so the room for its deadline stays. */
  wasOpen: boolean;
}

/** A card's title, and where its request came from. */
export function RequestHeading({ request, isInRun, wasOpen }: Props) {
  const { id, status, runId, pipelineKey, createdAt, expiresAt } = request;
  const { kind, title } = specOf(request);
  const Icon = ICONS.get(kind) ?? UserCheck;
  const isOpen = status === 'PENDING';
  const origin = pipelineKey || actorName(request.openedBy);
  const canSeeRun = useCan()(RunService.method.getRun) && runId && !isInRun;
  return (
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
          {wasOpen && expiresAt && (
            <span style={{ visibility: isOpen ? undefined : 'hidden' }}>
              {' '}
              · expires <Time at={expiresAt} />
            </span>
          )}
        </Text>
      </div>
    </Group>
  );
}
