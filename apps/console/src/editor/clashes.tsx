import { Button, Group, Modal, Text } from '@mantine/core';
import type { Pipeline } from '@penstock/api';
import { useVersion } from '../pipelines/queries';
import { actorName, counted } from '../ui/words';
import { Changes } from '../versions/changes';
import type { Clash } from './merge';

interface Props {
  theirs: Pipeline;
  clashes: Clash[];
  onClose: () => void;
  onDrop: () => void;
  onChoose: (winner: 'mine' | 'theirs') => void;
}

/** Asks whose change is to stay, where two people have changed the same thing. */
export function Clashes({ theirs, clashes, onClose, onDrop, onChoose }: Props) {
  const author = useVersion(theirs.id, theirs.version).data?.createdBy;
  const details = clashes.map(({ place, mine, theirs: other }) => ({
    path: place.join(' › '),
    before: other ?? '(removed)',
    after: mine ?? '(removed)',
  }));
  return (
    <Modal opened size={720} title="Someone else has changed the same thing" onClose={onClose}>
      <Text size="sm" mb="sm">
        Yours was not saved. It is now version {theirs.version}
        {author && `, by ${actorName(author)}`}. Your changes and theirs fit together, except in{' '}
        {counted(clashes.length, 'place')}.
      </Text>
      <Changes changes={[{ kind: 'changed', title: 'Theirs, and then yours', details }]} />
      <Group justify="flex-end" mt="md" gap="xs">
        <Button variant="default" onClick={onClose} data-autofocus>
          Keep editing
        </Button>
        <Button variant="default" onClick={onDrop}>
          Drop all of mine
        </Button>
        <Button variant="default" onClick={() => onChoose('theirs')}>
          Use theirs there
        </Button>
        <Button onClick={() => onChoose('mine')}>Use mine there</Button>
      </Group>
    </Modal>
  );
}
