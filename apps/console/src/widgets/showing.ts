import { Code } from '@connectrpc/connect';
import { specOf, type Request, type WidgetPart } from '@penstock/api';
import { useQuery } from '@tanstack/react-query';
import { useId, useMemo } from 'react';
import { hasCode, queryClient } from '../data/transport';
import type { Watch } from '../ui/refusal';
import type { WidgetClient } from './client';

const POLL_MS = 500;
const KEPT_EVENTS = 200;
const SUBMIT_TRIES = 5;

/** All that has come of a page so far. */
export interface Showing {
  request: Request;
  parts: WidgetPart[];
  revision: number;
}

export function partText({ parts }: Showing, kind: string): string | undefined {
  const part = parts.findLast((each) => each.kind === kind);
  return part && new TextDecoder().decode(part.content);
}

/** Reads what has come since `earlier`. The first read leaves out events, since they came before the page was shown. */
async function readOn(client: WidgetClient, earlier: Showing | undefined): Promise<Showing> {
  let { parts, revision } = earlier ?? { parts: [], revision: 0 };
  for (;;) {
    const { view } = await client.read(revision);
    if (!view?.request) throw new Error('The server answered without the page.');
    const fresh = view.parts.filter(({ kind }) => earlier || kind !== 'event');
    const isReplaced = ({ kind, name }: WidgetPart) =>
      fresh.some((each) => each.kind === kind && each.name === name);
    const isOld = (part: WidgetPart) =>
      part.kind === 'event' && part.revision < revision - KEPT_EVENTS;
    if (fresh.length > 0) {
      parts = [...parts.filter((part) => !isReplaced(part) && !isOld(part)), ...fresh];
    }
    revision = view.parts.at(-1)?.revision ?? revision;
    if (revision >= view.revision) return { request: view.request, parts, revision };
  }
}

/** Follows a page for as long as it is open. */
export function useShowing(client: WidgetClient) {
  const queryKey = ['widget', useId()];
  return useQuery({
    queryKey,
    queryFn: () => readOn(client, queryClient.getQueryData(queryKey)),
    refetchInterval: ({ state }) =>
      (state.data ? state.data.request.status === 'PENDING' : !state.error) && POLL_MS,
    structuralSharing: false,
    gcTime: 0,
  });
}

export type Submit = (dataJson: string) => Promise<void>;

/** Submits go one at a time, so they arrive in the order in which they were made. */
export function useSubmit(client: WidgetClient, request: Request, watch: Watch): Submit {
  const isAnswer = specOf(request).kind !== 'widget';
  return useMemo(() => {
    let last: Promise<unknown> = Promise.resolve();
    return (dataJson) => {
      // A mail filter may open a link and run its scripts, and that must decide nothing.
      if (isAnswer && !navigator.userActivation.isActive) {
        return Promise.reject(
          new Error('A page answers its request only when someone presses something.'),
        );
      }
      const sending = last.then(() => watch(send(client, dataJson)));
      last = sending.catch(() => {});
      return sending;
    };
  }, [client, isAnswer, watch]);
}

async function send(client: WidgetClient, dataJson: string): Promise<void> {
  const key = crypto.getRandomValues(new Uint32Array(4)).join('-');
  for (let tries = 1; ; tries++) {
    try {
      await client.submit(dataJson, key);
      return;
    } catch (error) {
      if (tries === SUBMIT_TRIES || !hasCode(error, Code.Unavailable, Code.Unknown)) throw error;
      await new Promise((resolve) => setTimeout(resolve, tries * POLL_MS));
    }
  }
}
