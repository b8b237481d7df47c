import { useQuery } from '@connectrpc/connect-query';
import { Button } from '@mantine/core';
import { RequestService, type Request } from '@penstock/api';
import { useRef, useState } from 'react';
import { LIVE_MS } from '../data/calls';
import { Steady } from '../ui/steady';
import { RequestCard } from './request-card';

interface Props {
  /** As the server lists them at the moment, newest first. */
  requests: Request[];
  /** New requests go below the others, and need no button. */
  isInRun?: boolean;
}

/**
 * Cards that never move by themselves. One that has left the server's list stays with its outcome,
 * and those that would go above the others wait behind a button.
 */
export function RequestList({ requests, isInRun = false }: Props) {
  const [shown, setShown] = useState(requests);
  const top = useRef<HTMLDivElement>(null);
  const unseen = requests.filter(({ id }) => !shown.some((each) => each.id === id));
  // Ids are ordered by time.
  const oldest = shown.at(-1)?.id;
  const below = unseen.filter(({ id }) => isInRun || oldest === undefined || id < oldest);
  if (below.length > 0) setShown([...shown, ...below]);

  function showAll(): void {
    setShown([...unseen, ...shown]);
    top.current?.closest('.page-body')?.scrollTo({ top: 0 });
  }
  return (
    <Steady layout={String(shown.length)}>
      {!isInRun && (
        <div ref={top} className="new-requests" aria-live="polite">
          {unseen.length > 0 && (
            <Button radius="xl" onClick={showAll}>
              {unseen.length} new
            </Button>
          )}
        </div>
      )}
      {shown.map((first) => (
        <KeptCard
          key={first.id}
          first={first}
          listed={requests.find(({ id }) => id === first.id)}
          isInRun={isInRun}
        />
      ))}
    </Steady>
  );
}

/** Once the list has let go of its request, a card follows that request itself. */
function KeptCard(props: { first: Request; listed: Request | undefined; isInRun: boolean }) {
  const { first, listed, isInRun } = props;
  const [latest, setLatest] = useState(first);
  const { data } = useQuery(
    RequestService.method.getRequest,
    { id: first.id },
    { enabled: !listed && latest.status === 'PENDING', refetchInterval: LIVE_MS, gcTime: 0 },
  );
  const found = listed ?? data?.request;
  if (found && found !== latest && found.revision >= latest.revision) setLatest(found);
  return <RequestCard request={latest} isInRun={isInRun} />;
}
