import { Alert, Text } from '@mantine/core';
import { CYCLE_PIPELINE, specOf, type Request } from '@penstock/api';
import { isReviewPage } from '@penstock/graph';
import { parseJson } from '@penstock/json';
import { useMemo } from 'react';
import type { Watch } from '../ui/refusal';
import { Loaded } from '../ui/states';
import { signedInClient, type WidgetClient } from './client';
import { FormPage } from './form-page';
import { ReviewPage } from './review-page';
import { Sandbox } from './sandbox';
import { partText, useShowing, useSubmit, type Showing } from './showing';

/** What to say above a request's page. A proposal's page has all that its message does. */
export function messageAbove(request: Request): string {
  const isRepeated = request.pipelineKey === CYCLE_PIPELINE && request.status === 'PENDING';
  return isRepeated ? '' : specOf(request).message;
}

/** A request's page, for whoever is signed in. */
export function Widget({ id, watch }: { id: string; watch: Watch }) {
  const client = useMemo(() => signedInClient(id), [id]);
  return (
    <Loaded query={useShowing(client)}>
      {(showing) => <Shown client={client} showing={showing} watch={watch} />}
    </Loaded>
  );
}

/** Penstock's own two pages are the console's components, and need no sandbox. */
export function Shown({
  client,
  showing,
  watch,
}: {
  client: WidgetClient;
  showing: Showing;
  watch: Watch;
}) {
  const { request } = showing;
  const { widget, schemaJson } = specOf(request);
  const submit = useSubmit(client, request, watch);
  const inputJson = partText(showing, 'state') ?? partText(showing, 'input') ?? 'null';
  const input = useMemo(() => parseJson(inputJson), [inputJson]);

  if (request.status !== 'PENDING') {
    return (
      <Text size="sm" c="dimmed" role="status">
        This page is closed.
      </Text>
    );
  }
  if (partText(showing, 'page')) {
    return (
      <>
        {/* The page draws its own buttons, and its author may not have asked who can submit. */}
        {request.refusal && (
          <Alert color="yellow" py="xs" role="note">
            You can only read this page. Nothing that you enter in it can be submitted.
          </Alert>
        )}
        <Sandbox showing={showing} submit={submit} />
      </>
    );
  }
  if (isReviewPage(widget)) {
    return <ReviewPage input={input} submit={request.refusal ? undefined : submit} />;
  }
  return (
    <FormPage
      key={inputJson}
      input={input}
      schemaJson={schemaJson}
      submit={request.refusal ? undefined : submit}
    />
  );
}
