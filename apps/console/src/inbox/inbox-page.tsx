import { useQuery } from '@connectrpc/connect-query';
import { SegmentedControl, Text } from '@mantine/core';
import { RequestService } from '@penstock/api';
import { CircleCheckBig, Inbox } from 'lucide-react';
import { useParams } from 'react-router';
import { LIVE_MS, usePages } from '../data/calls';
import { useSearch } from '../data/search';
import { useCan } from '../session/session';
import { Body, Page } from '../ui/page';
import { Empty, Loaded, type Query } from '../ui/states';
import { More } from '../ui/table';
import { RequestCard } from './request-card';
import { RequestList } from './request-list';
import { MOST_WAITING, useWaitingForMe } from './waiting';

const { listRequests, getRequest, answerRequest } = RequestService.method;

const WIDTH = 720;
const REFRESH_MS = 4000;

/** A list that was read before the view opened would put what has come since behind a button. */
function freshly<Data>(query: Query<Data> & { isFetchedAfterMount: boolean }): Query<Data> {
  const { data, error, isFetchedAfterMount } = query;
  return { data: isFetchedAfterMount ? data : undefined, error, refetch: () => query.refetch() };
}

export function InboxPage() {
  const [search, setSearch] = useSearch();
  const views = [
    ...(useCan()(answerRequest) ? [{ value: 'mine', label: 'For me' }] : []),
    { value: 'open', label: 'All open' },
    { value: 'all', label: 'All' },
  ];
  const view = (views.find(({ value }) => value === search('view')) ?? views[0])?.value;
  return (
    <Page
      title="Inbox"
      actions={
        <SegmentedControl
          size="xs"
          aria-label="Which requests"
          data={views}
          value={view}
          onChange={(next) => setSearch({ view: next })}
        />
      }
    >
      <Body width={WIDTH}>
        {view === 'mine' ? (
          <Mine />
        ) : (
          <Everyones key={view} status={view === 'open' ? 'PENDING' : ''} />
        )}
      </Body>
    </Page>
  );
}

function Mine() {
  return (
    <Loaded query={freshly(useWaitingForMe(REFRESH_MS))}>
      {(requests) => (
        <>
          <RequestList requests={requests} />
          {requests.length === 0 && (
            <Empty icon={CircleCheckBig} title="Nothing waits for you">
              Approvals, questions, forms and pages that are yours to answer appear here.
            </Empty>
          )}
          {requests.length === MOST_WAITING && (
            <Text size="sm" c="dimmed">
              Older ones appear as you answer these.
            </Text>
          )}
        </>
      )}
    </Loaded>
  );
}

function Everyones({ status }: { status: string }) {
  const pages = usePages({
    method: listRequests,
    input: { status },
    itemsOf: ({ requests }) => requests,
    isLive: true,
  });
  return (
    <>
      <Loaded query={freshly(pages)}>
        {(requests) => (
          <>
            <RequestList requests={requests} />
            {requests.length === 0 && (
              <Empty icon={Inbox} title={status ? 'No open requests' : 'No requests'}>
                A pipeline opens one with an approval step, or with a helper such as awaitApproval.
              </Empty>
            )}
          </>
        )}
      </Loaded>
      <More of={pages} />
    </>
  );
}

export function RequestPage() {
  const { id } = useParams();
  const query = useQuery(
    getRequest,
    { id },
    {
      select: ({ request }) => request,
      refetchInterval: ({ state }) => state.data?.request?.status === 'PENDING' && LIVE_MS,
    },
  );
  return (
    <Page title="Request" parent={{ to: '/inbox', label: 'Inbox' }}>
      <Body width={WIDTH}>
        <Loaded query={query}>
          {(request) => <RequestCard key={id} request={request} isAlone />}
        </Loaded>
      </Body>
    </Page>
  );
}
