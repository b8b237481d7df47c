import { Anchor, Button, Group, Stack } from '@mantine/core';
import { ArrowUp, Plus, X } from 'lucide-react';
import type { ComponentType, ReactNode } from 'react';
import { IconButton } from '../ui/bits';
import type { InputProps } from './scalars';

/** The props of a field that has parts. `nested` is the component that draws each part. */
export type NestingProps = InputProps & { nested: ComponentType<InputProps> };

export function AddButton({ children, ...rest }: { children: ReactNode; onClick?: () => void }) {
  return (
    <Button
      size="compact-sm"
      variant="subtle"
      leftSection={<Plus size={14} />}
      w="fit-content"
      {...rest}
    >
      {children}
    </Button>
  );
}

export function Removable({
  what,
  onRemove,
  onRaise,
  children,
}: {
  what: string;
  onRemove: () => void;
  onRaise?: (() => void) | undefined;
  children: ReactNode;
}) {
  return (
    <Group gap={2} wrap="nowrap" align="flex-start">
      <div style={{ flex: 1, minWidth: 0 }}>{children}</div>
      <Stack gap={0} mt={4}>
        <IconButton icon={X} label={`Remove ${what.toLowerCase()}`} onClick={onRemove} />
        {onRaise && (
          <IconButton icon={ArrowUp} label={`Move ${what.toLowerCase()} up`} onClick={onRaise} />
        )}
      </Stack>
    </Group>
  );
}

/** A small action below a field, which looks like a link. */
export function LinkButton({ children, onClick }: { children: ReactNode; onClick: () => void }) {
  return (
    <Anchor component="button" type="button" size="xs" w="fit-content" ta="start" onClick={onClick}>
      {children}
    </Anchor>
  );
}
