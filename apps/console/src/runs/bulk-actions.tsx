import { timestampMs } from '@bufbuild/protobuf/wkt';
import { useQuery } from '@connectrpc/connect-query';
import { Alert, Button, Group, Progress, Text } from '@mantine/core';
import { BulkActionService, DurableRunService } from '@penstock/api';
import { v4 as uuid } from 'uuid';
import { call, useChange } from '../data/calls';
import { useSearch } from '../data/search';
import { useCan } from '../session/session';
import { complain, IN_A_ROW } from '../ui/action';
import { Question } from '../ui/question';
import { counted, spelledOut, whole } from '../ui/words';
import type { RunFilter } from './filter';

const { startBulkAction, getBulkAction } = BulkActionService.method;

const ACTIONS = [
  {
    action: 'pause',
    label: 'Pause',
    method: DurableRunService.method.pauseRun,
    effect: 'Each stops until it is resumed.',
  },
  {
    action: 'resume',
    label: 'Resume',
    method: DurableRunService.method.resumeRun,
    effect: 'Each goes on from where it was paused.',
  },
  {
    action: 'cancel',
    label: 'Cancel',
    method: DurableRunService.method.cancelRun,
    effect: 'Each stops at its next wait, and undoes its steps.',
  },
  {
    action: 'kill',
    label: 'Kill',
    method: DurableRunService.method.killRun,
    effect: 'Each stops at once, and cleans nothing up.',
  },
];

/** Acts on all the live runs that match the list's filters, and shows how far that has come. */
export function BulkActions({ filter, isOffered }: { filter: RunFilter; isOffered: boolean }) {
  const can = useCan();
  const [search, setSearch] = useSearch();
  const id = search('bulk');
  const { data: progress } = useQuery(
    getBulkAction,
    { id },
    {
      enabled: id !== '' && can(getBulkAction),
      select: ({ bulkAction }) => bulkAction,
      refetchInterval: ({ state }) =>
        state.data?.bulkAction?.done !== state.data?.bulkAction?.total && 500,
    },
  );
  const counting = useChange(async (chosen: (typeof ACTIONS)[number]) => {
    const { bulkAction } = await call(startBulkAction, {
      action: chosen.action,
      filter,
      dryRun: true,
    });
    // Runs that are accepted after the count are left out.
    const until =
      filter.until && timestampMs(filter.until) < Date.now() ? filter.until : bulkAction?.createdAt;
    return {
      ...chosen,
      total: bulkAction?.total ?? 0,
      request: { action: chosen.action, filter: { ...filter, until }, idempotencyKey: uuid() },
    };
  });
  const asked = counting.data;
  const starting = useChange(async () => {
    const answer = asked && (await call(startBulkAction, asked.request).catch(complain));
    if (answer) setSearch({ bulk: answer.bulkAction?.id ?? '' });
    counting.reset();
  });
  if (!can(startBulkAction)) return null;

  return (
    <>
      {isOffered && (
        <Group gap={6}>
          <Text size="sm" c="dimmed">
            All live runs that match:
          </Text>
          {ACTIONS.filter(({ method }) => can(method)).map((each) => (
            <Button
              key={each.action}
              {...IN_A_ROW}
              loading={counting.isPending && counting.variables === each}
              onClick={() => counting.mutate(each, { onError: complain })}
            >
              {each.label} all
            </Button>
          ))}
        </Group>
      )}
      {asked && (
        <Question
          title={`${asked.label} ${counted(asked.total, 'run')}?`}
          yes={`${asked.label} ${counted(asked.total, 'run')}`}
          isBusy={starting.isPending}
          onYes={() => starting.mutate(undefined)}
          onNo={counting.reset}
        >
          {asked.effect}
        </Question>
      )}
      {progress && (
        <Alert
          color="gray"
          role="status"
          withCloseButton
          closeButtonLabel="Dismiss"
          onClose={() => setSearch({ bulk: '' })}
        >
          {spelledOut(progress.action)}: {whole(progress.done)} of {counted(progress.total, 'run')}{' '}
          done.
          <Progress
            mt={6}
            value={progress.total ? (100 * progress.done) / progress.total : 100}
            aria-label="Progress"
          />
        </Alert>
      )}
    </>
  );
}
