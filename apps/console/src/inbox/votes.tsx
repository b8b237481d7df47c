import { Button, Group, Text } from '@mantine/core';
import { commentLine, voteData, voteLine, type Request, type Vote } from '@penstock/api';
import { DENY } from '@penstock/graph';
import { withKeyNames } from '../ui/standing';
import type { AnswerData } from './answer-data';

interface Props {
  request: Request;
  /** Set while the person can still answer, and so take an earlier vote's data for their own. */
  data?: AnswerData | undefined;
}

/** What each person has said, with the data that they gave. */
export function Votes({ request: given, data }: Props) {
  const request = withKeyNames(given);
  const canAdopt = (vote: Vote) => data && vote.actionId !== DENY && !data.shows(vote);
  return (
    <div>
      {request.votes.map((vote) => (
        <div key={vote.by}>
          <Group justify="space-between" gap="xs" wrap="nowrap" align="flex-start">
            <Line>{voteLine(request, vote)}</Line>
            {voteData(request, vote) && canAdopt(vote) && (
              <Button
                size="compact-xs"
                h={17}
                flex="none"
                variant="subtle"
                onClick={() => data?.adopt(vote)}
              >
                Use this data
              </Button>
            )}
          </Group>
          {voteData(request, vote) && (
            <Text fz="xs" className="prose inset mono" my={4}>
              {voteData(request, vote)}
            </Text>
          )}
        </div>
      ))}
      {request.comments.map((comment, index) => (
        <Line key={index}>{commentLine(request, comment)}</Line>
      ))}
    </div>
  );
}

export function Line({ children }: { children: string }) {
  return (
    <Text size="xs" c="dimmed" className="prose">
      {children}
    </Text>
  );
}
