import { NativeSelect, Text } from '@mantine/core';
import {
  DeadLetterService,
  runDocument,
  type Replay,
  type ReplayDeadLettersResponse,
} from '@penstock/api';
import { CircleCheckBig } from 'lucide-react';
import { useState } from 'react';
import { usePages } from '../data/calls';
import { useSearch } from '../data/search';
import { usePipelines } from '../pipelines/queries';
import { DeadLetterControls } from '../runs/controls';
import { LastReason } from '../runs/outcome';
import { MOST_AT_ONCE, PassedOver } from '../runs/passed-over';
import { Action, confirmDone, IN_A_ROW } from '../ui/action';
import { NameLink, Nothing, Pill, Time } from '../ui/bits';
import { Section } from '../ui/page';
import { Listing } from '../ui/table';
import { aboutRun, counted } from '../ui/words';
import { Causes } from './causes';

const { listDeadLetters, replayDeadLetters } = DeadLetterService.method;

const REPLAY_WARNING =
  'Each runs again on the current version, oldest first, and reuses the effects that succeeded. Any for which that is not safe are passed over, and listed for you to decide on.';
const OLDER_WARNING =
  'Older dead letters are not listed yet, and would be overtaken. Use "Show more" first if their order matters.';

export function DeadLetters() {
  const [search, setSearch] = useSearch();
  const filter = { pipeline: search('pipeline'), errorClass: search('class') };
  const letters = usePages({
    method: listDeadLetters,
    input: { filter },
    itemsOf: ({ runs }) => runs.map(runDocument),
    isLive: true,
  });
  const listed = letters.data ?? [];
  const runIds = listed.slice(-MOST_AT_ONCE).map(({ id }) => id);
  const [passedOver, setPassedOver] = useState<Replay[]>([]);
  const report = ({ replays }: Pick<ReplayDeadLettersResponse, 'replays'>) => {
    const started = replays.filter(({ refusal, startedEarlier }) => !refusal && !startedEarlier);
    confirmDone(`Replayed ${counted(started.length, 'run')}.`);
    const answered = new Set(replays.map(({ deadLetterId }) => deadLetterId));
    setPassedOver((earlier) => [
      ...earlier.filter(({ deadLetterId }) => !answered.has(deadLetterId)),
      ...replays.filter(({ refusal }) => refusal),
    ]);
  };
  const picker = (name: string, label: string, values: string[]) => (
    <NativeSelect
      aria-label={label}
      maw={220}
      data={[
        { value: '', label: `Any ${label.toLowerCase()}` },
        ...new Set([search(name), ...values].filter(Boolean)),
      ]}
      value={search(name)}
      onChange={({ target }) => setSearch({ [name]: target.value })}
    />
  );
  const actions = (
    <>
      {picker('pipeline', 'Pipeline', usePipelines().data?.map(({ key }) => key) ?? [])}
      {picker(
        'class',
        'Error',
        listed.flatMap(({ errorClass }) => errorClass ?? []),
      )}
      {runIds.length > 1 && (
        <Action
          method={replayDeadLetters}
          input={{ runIds }}
          warning={letters.hasNextPage ? `${REPLAY_WARNING} ${OLDER_WARNING}` : REPLAY_WARNING}
          onDone={report}
        >
          {`Replay these ${runIds.length}`}
        </Action>
      )}
    </>
  );
  return (
    <Section
      title="Dead letters"
      about="Runs that failed with nobody waiting for them. They are kept until someone replays or discards them."
      actions={actions}
    >
      <PassedOver replays={passedOver} onReplayed={report} onClose={() => setPassedOver([])} />
      <Causes
        filter={filter}
        replayWarning={REPLAY_WARNING}
        onReplayed={(replays) => report({ replays })}
      />
      <Listing
        query={letters}
        keyOf={({ id }) => id}
        empty={{
          icon: CircleCheckBig,
          title: 'No dead letters',
          children:
            filter.pipeline || filter.errorClass
              ? 'None match these filters.'
              : 'A run from an event, a webhook or a schedule appears here if it fails for good.',
        }}
        columns={{
          Run: (run) => (
            <>
              <NameLink to={`/runs/${run.id}`}>{run.pipelineKey}</NameLink>
              <Text size="xs" c="dimmed" lineClamp={2}>
                <LastReason run={run} />
              </Text>
            </>
          ),
          Error: ({ errorClass }) => <Pill tone="bad">{errorClass}</Pill>,
          About: (run) => aboutRun(run) || <Nothing />,
          Failed: ({ finishedAt }) => <Time at={finishedAt} />,
        }}
        actions={({ id }) => <DeadLetterControls id={id} look={IN_A_ROW} />}
      />
    </Section>
  );
}
