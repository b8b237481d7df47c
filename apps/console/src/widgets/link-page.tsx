import { Container, Stack, Text, Title } from '@mantine/core';
import { specOf } from '@penstock/api';
import { useMemo } from 'react';
import { useLocation } from 'react-router';
import { useRefusal } from '../ui/refusal';
import { Standing } from '../ui/standing';
import { Loaded } from '../ui/states';
import { linkClient } from './client';
import { useShowing } from './showing';
import { messageAbove, Shown } from './widget';

/** A page for whoever has its link, with no sign-in and nothing else of the console. */
export function LinkPage() {
  const link = new URLSearchParams(useLocation().hash.slice(1)).get('link') ?? '';
  // Links differ only after their "#", so a browser opens a second one without loading anything.
  return <Linked key={link} link={link} />;
}

function Linked({ link }: { link: string }) {
  const client = useMemo(() => linkClient(link), [link]);
  const { watch, alert } = useRefusal();
  return (
    <Container component="main" size={760} p="md">
      <Loaded query={useShowing(client)}>
        {(showing) => {
          const { request } = showing;
          const { title } = specOf(request);
          const message = messageAbove(request);
          const isOpen = request.status === 'PENDING';
          return (
            <Stack gap="sm">
              <title>{title}</title>
              <Title order={1}>{title}</Title>
              {message && (
                <Text size="sm" className="prose">
                  {message}
                </Text>
              )}
              {!isOpen && <Standing request={request} />}
              {isOpen && request.refusal && <Text size="sm">{request.refusal}</Text>}
              <Shown client={client} showing={showing} watch={watch} />
              {alert}
              <Text size="xs" c="dimmed">
                This link acts as you, so do not pass it on.
              </Text>
            </Stack>
          );
        }}
      </Loaded>
    </Container>
  );
}
