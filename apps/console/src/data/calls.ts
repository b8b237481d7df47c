import type {
  DescMessage,
  DescMethodUnary,
  MessageInitShape,
  MessageShape,
} from '@bufbuild/protobuf';
import { callUnaryMethod } from '@connectrpc/connect-query';
import { useInfiniteQuery, useMutation, useQuery } from '@tanstack/react-query';
import { useEffect } from 'react';
import { queryClient, transport } from './transport';

/** How often a live view asks again. A hidden tab does not ask. */
export const LIVE_MS = 2000;

const LARGEST_PAGE = 500;

export function call<In extends DescMessage, Out extends DescMessage>(
  method: DescMethodUnary<In, Out>,
  input: MessageInitShape<In>,
  signal?: AbortSignal,
): Promise<MessageShape<Out>> {
  return callUnaryMethod(transport, method, input, { signal });
}

export const readAgain = () => void queryClient.invalidateQueries();

/** A change. Whatever is on the page is read again once it is made. */
export function useChange<Input, Result>(change: (input: Input) => Promise<Result>) {
  return useMutation({ mutationFn: change, onSettled: readAgain });
}

/**
 * A change that is made in a dialog. While the dialog shows a refusal, the page is not read again,
 * since the row that the dialog belongs to may have gone, and would take the refusal with it.
 */
export function useDialogChange<Result>(change: () => Promise<Result>) {
  // The page is read again when the dialog closes.
  useEffect(() => readAgain, []);
  return useMutation({ mutationFn: change, onSuccess: readAgain });
}

interface Listing<In extends DescMessage, Out extends DescMessage, Item> {
  method: DescMethodUnary<In, Out>;
  input: MessageInitShape<In>;
  itemsOf: (page: MessageShape<Out>) => Item[];
  isLive?: boolean;
  enabled?: boolean;
}

async function readPage<In extends DescMessage, Out extends DescMessage, Item>(
  { method, input, itemsOf }: Listing<In, Out, Item>,
  paging: { pageToken: string; pageSize?: number },
  signal: AbortSignal,
) {
  const page = await call(method, { ...input, ...paging }, signal);
  return { items: itemsOf(page), next: 'nextPageToken' in page ? String(page.nextPageToken) : '' };
}

/** A list that is read a page at a time. */
export function usePages<In extends DescMessage, Out extends DescMessage, Item>(
  listing: Listing<In, Out, Item>,
) {
  const { method, input, isLive, enabled } = listing;
  return useInfiniteQuery({
    queryKey: ['pages', method.name, keyOf(input)],
    queryFn: ({ pageParam, signal }) => readPage(listing, { pageToken: pageParam }, signal),
    initialPageParam: '',
    getNextPageParam: ({ next }) => next || undefined,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    // Once someone reads further back, the list holds still.
    refetchInterval: ({ state }) => isLive && state.data?.pages.length === 1 && LIVE_MS,
    enabled,
  });
}

/** A list that has a bound, read whole. */
export function useAll<In extends DescMessage, Out extends DescMessage, Item>(
  listing: Listing<In, Out, Item>,
) {
  const { method, input, isLive, enabled } = listing;
  return useQuery({
    queryKey: ['all', method.name, keyOf(input)],
    async queryFn({ signal }) {
      const all: Item[] = [];
      let pageToken = '';
      do {
        const page = await readPage(listing, { pageToken, pageSize: LARGEST_PAGE }, signal);
        all.push(...page.items);
        pageToken = page.next;
      } while (pageToken);
      return all;
    },
    refetchInterval: isLive && LIVE_MS,
    enabled,
  });
}

/** A timestamp's seconds are a bigint, which a query's key cannot hold. */
function keyOf(input: object): string {
  return JSON.stringify(input, (_, value) => (typeof value === 'bigint' ? String(value) : value));
}
