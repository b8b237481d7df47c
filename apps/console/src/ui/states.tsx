import { Code } from '@connectrpc/connect';
import { Alert, Button, Center, Loader, Stack, Text, Title } from '@mantine/core';
import { CloudOff, Lock, SearchX, type LucideIcon } from 'lucide-react';
import { use, type ReactNode } from 'react';
import { messageOf } from '../data/errors';
import { hasCode } from '../data/transport';
import { HasTitleContext } from './has-title';

export interface EmptyProps {
  icon: LucideIcon;
  title: string;
  /** What to do next. */
  children?: ReactNode;
  action?: ReactNode;
}

export function Empty({ icon: Icon, title, children, action }: EmptyProps) {
  return (
    <Stack align="center" gap={6} px="md" py={56} ta="center">
      <span className="tile" data-tone="accent" style={{ width: 44, height: 44, borderRadius: 12 }}>
        <Icon size={21} />
      </span>
      <Title order={use(HasTitleContext) ? 2 : 1} size="h2" mt={6}>
        {title}
      </Title>
      <Text size="sm" c="dimmed" maw={420} mb={6} className="prose">
        {children}
      </Text>
      {action}
    </Stack>
  );
}

export function Waiting() {
  return (
    <Center py={72} role="status" aria-label="Loading">
      <Loader size="sm" />
    </Center>
  );
}

export interface Query<Data> {
  data: Data | undefined;
  error: unknown;
  refetch(): unknown;
}

/** Shows a query's answer once it is there. If asking again fails, the last answer stays, and says so. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: Query<Data>;
  children: (data: Data) => ReactNode;
}) {
  const { data, error } = query;
  if (data === undefined) return error ? <Failure query={query} /> : <Waiting />;
  return (
    <>
      {Boolean(error) && (
        <Alert color="gray" py={6} className="out-of-date">
          This may be out of date. {messageOf(error)}
        </Alert>
      )}
      {children(data)}
    </>
  );
}

function Failure({ query }: { query: Query<unknown> }) {
  const message = messageOf(query.error);
  if (hasCode(query.error, Code.PermissionDenied)) {
    return (
      <Empty icon={Lock} title="This is not open to you">
        {message} An owner can change your role.
      </Empty>
    );
  }
  const isMissing = hasCode(query.error, Code.NotFound);
  const again = (
    <Button variant="default" onClick={() => void query.refetch()}>
      Try again
    </Button>
  );
  return (
    <Empty
      icon={isMissing ? SearchX : CloudOff}
      title={isMissing ? 'Not found' : 'This could not be loaded'}
      action={again}
    >
      {message}
      {isMissing && ' It may have been removed, or belong to another organization.'}
    </Empty>
  );
}
