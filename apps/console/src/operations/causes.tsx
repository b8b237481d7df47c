import type { Timestamp } from '@bufbuild/protobuf/wkt';
import { useQuery } from '@connectrpc/connect-query';
import { Button, Group, Text } from '@mantine/core';
import { DeadLetterService, type Replay } from '@penstock/api';
import { useState } from 'react';
import { call, LIVE_MS, useChange } from '../data/calls';
import { useCan } from '../session/session';
import { complain, confirmDone, IN_A_ROW } from '../ui/action';
import { Pill } from '../ui/bits';
import { Question } from '../ui/question';
import { LongTable } from '../ui/table';
import { counted, whole } from '../ui/words';

const { countDeadLetters, replayDeadLetters, discardDeadLetters } = DeadLetterService.method;

/** The dead letters themselves are listed below the causes, and have to stay within reach. */
const CAUSES_AT_A_TIME = 5;

interface Choice {
  verb: 'Replay' | 'Discard';
  count: number;
  filter: { pipeline: string; errorClass: string; until: Timestamp | undefined };
}

interface Props {
  filter: { pipeline: string; errorClass: string };
  /** What a replay does, for its confirmation. */
  replayWarning: string;
  onReplayed: (replays: Replay[]) => void;
}

/** How many dead letters there are, by pipeline and error, with the ways to deal with all of a kind. */
export function Causes({ filter, replayWarning, onReplayed }: Props) {
  const can = useCan();
  const { data } = useQuery(countDeadLetters, { filter }, { refetchInterval: LIVE_MS });
  const [asked, setAsked] = useState<Choice>();
  const [done, setDone] = useState(0);
  const acting = useChange(async ({ verb, filter: wanted }: Choice) => {
    const replays: Replay[] = [];
    let [pageToken, count] = ['', 0];
    try {
      do {
        const request = { filter: wanted, pageToken };
        const page = await (verb === 'Replay'
          ? call(replayDeadLetters, request)
          : call(discardDeadLetters, request));
        if ('replays' in page) replays.push(...page.replays);
        setDone((count += ('replays' in page ? page.replays : page.runIds).length));
        pageToken = page.nextPageToken;
      } while (pageToken);
    } catch (error) {
      complain(error);
    }
    if (verb === 'Replay') onReplayed(replays);
    else confirmDone(`Discarded ${counted(count, 'dead letter')}.`);
    setAsked(undefined);
    setDone(0);
  });
  if (!data?.causes.length) return null;

  const total = data.causes.reduce((sum, { count }) => sum + count, 0);
  const buttons = (
    { count, pipeline, errorClass }: Props['filter'] & { count: number },
    what: string,
  ) =>
    can(replayDeadLetters) &&
    (['Replay', 'Discard'] as const).map((verb) => (
      <Button
        key={verb}
        className="action"
        {...IN_A_ROW}
        onClick={() =>
          setAsked({ verb, count, filter: { pipeline, errorClass, until: data.countedAt } })
        }
      >
        {verb} {what}
      </Button>
    ));
  return (
    <>
      <Group gap={6}>
        <Text size="sm" fw={560} flex={1}>
          {counted(total, 'dead letter')}, of {counted(data.causes.length, 'cause')}
        </Text>
        {buttons({ ...filter, count: total }, 'all')}
      </Group>
      <LongTable
        isSearchable={false}
        rowsAtATime={CAUSES_AT_A_TIME}
        items={data.causes}
        keyOf={({ pipeline, errorClass }) => `${pipeline} ${errorClass}`}
        columns={{
          Pipeline: ({ pipeline }) => pipeline,
          Cause: ({ errorClass }) => <Pill tone="bad">{errorClass}</Pill>,
          Count: ({ count }) => whole(count),
        }}
        actions={(cause) => buttons(cause, 'this kind')}
      />
      {asked && (
        <Question
          title={`${asked.verb} ${counted(asked.count, 'dead letter')}?`}
          yes={`${asked.verb} ${whole(asked.count)}`}
          isBusy={acting.isPending}
          onYes={() => acting.mutate(asked)}
          onNo={() => setAsked(undefined)}
        >
          {asked.verb === 'Replay' ? replayWarning : 'They can then no longer be replayed.'}
          {acting.isPending && `\n${whole(done)} done so far. Keep this page open.`}
        </Question>
      )}
    </>
  );
}
