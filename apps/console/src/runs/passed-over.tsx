import { Button, Group, Modal, Paper, Stack, Text } from '@mantine/core';
import { DeadLetterService, type Replay, type ReplayDeadLettersResponse } from '@penstock/api';
import { Action } from '../ui/action';
import { RunLink } from '../ui/bits';
import { counted } from '../ui/words';

/** The most dead letters that one call can replay. */
export const MOST_AT_ONCE = 500;

const WARNINGS: Record<string, string> = {
  start: 'Everything is done again under new idempotency keys, also what has succeeded.',
  failure: 'What has succeeded is taken as done, even if a later step has undone it.',
};

/** The rest of a refusal advises the command's `--from` option, for which this dialog has buttons. */
const reasonOf = ({ cause, refusal }: Replay) => cause || refusal;

interface Props {
  /** The replays that were refused. With none, nothing is shown. */
  replays: Replay[];
  onReplayed: (answer: ReplayDeadLettersResponse) => unknown;
  onClose: () => void;
}

/** Lists the dead letters that a replay passed over, by reason, with the ways to replay them. */
export function PassedOver({ replays, onReplayed, onClose }: Props) {
  if (replays.length === 0) return null;
  const reasons = new Map(replays.map((replay) => [reasonOf(replay), replay.allowedFrom]));
  const title = `${counted(replays.length, 'run')} ${replays.length === 1 ? 'was' : 'were'} not replayed`;
  return (
    <Modal
      opened
      onClose={onClose}
      withCloseButton={false}
      title={title}
      size="lg"
      closeOnClickOutside={false}
    >
      <Stack>
        {[...reasons].map(([reason, allowedFrom]) => {
          const runIds = replays.flatMap((replay) =>
            reasonOf(replay) === reason ? replay.deadLetterId : [],
          );
          // A run's id starts with its time.
          const oldest = runIds.toSorted().slice(0, MOST_AT_ONCE);
          const limit =
            runIds.length > MOST_AT_ONCE
              ? ` This replays the oldest ${MOST_AT_ONCE}, and the others stay in the list.`
              : '';
          return (
            <Paper key={reason} withBorder p="sm" role="group" aria-label={reason}>
              <Text size="sm" className="prose">
                {reason}
              </Text>
              <Group gap="xs" mt="xs" mah={186} style={{ overflowY: 'auto' }}>
                {runIds.map((id) => (
                  <RunLink key={id} id={id} />
                ))}
              </Group>
              <Group justify="flex-end" gap="xs" mt="xs">
                {allowedFrom.map((from) => (
                  <Action
                    key={from}
                    method={DeadLetterService.method.replayDeadLetters}
                    input={{ runIds: oldest, from }}
                    warning={`${WARNINGS[from]}${limit}`}
                    onDone={onReplayed}
                  >
                    {`Replay from the ${from}`}
                  </Action>
                ))}
              </Group>
            </Paper>
          );
        })}
        <Button variant="default" ml="auto" onClick={onClose} data-autofocus>
          Close
        </Button>
      </Stack>
    </Modal>
  );
}
