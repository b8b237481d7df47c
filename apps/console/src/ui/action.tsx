import type {
  DescMessage,
  DescMethodUnary,
  MessageInitShape,
  MessageShape,
} from '@bufbuild/protobuf';
import { Button, type ButtonProps } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { useState, type ReactNode } from 'react';
import { call, useChange } from '../data/calls';
import { messageOf } from '../data/errors';
import { useCan } from '../session/session';
import { Question } from './question';
import { Steady } from './steady';

export const IN_A_ROW: ButtonProps = { size: 'compact-sm', variant: 'default' };

export function confirmDone(message: ReactNode): void {
  notifications.show({ message, role: 'status' });
}

/** If a call's change waits for a review, this tells the user and returns true. */
export function notifyIfAwaitingReview(answer: object): boolean {
  const waits = 'reviewId' in answer && Boolean(answer.reviewId);
  if (waits) warn(['The change waits for a review by a second person, who finds it in the inbox.']);
  return waits;
}

export function warn(warnings: string[]): void {
  for (const message of warnings) {
    notifications.show({ message, color: 'yellow', autoClose: 15_000 });
  }
}

/** A refusal stays until it is dismissed. The same one is not shown twice. */
export function complain(error: unknown): void {
  const message = messageOf(error);
  const closeButtonProps = { 'aria-label': 'Dismiss' };
  notifications.show({ id: message, message, color: 'red', autoClose: false, closeButtonProps });
}

interface Props<In extends DescMessage, Out extends DescMessage> extends ButtonProps {
  method: DescMethodUnary<In, Out>;
  input: MessageInitShape<In>;
  children: string;
  /** What the call will do. If this is set, the button asks for confirmation first. */
  warning?: string | undefined;
  onDone?: (answer: MessageShape<Out>) => unknown;
}

/** A button that makes one call. It is not there for someone who may not make that call. */
export function Action<In extends DescMessage, Out extends DescMessage>({
  method,
  input,
  children,
  warning,
  onDone,
  ...look
}: Props<In, Out>) {
  // A confirmation acts on what it showed, however the page behind it changes while it is open.
  const offer = { input, label: children, warning };
  const [asked, setAsked] = useState<typeof offer>();
  const close = () => setAsked(undefined);
  const change = useChange((sent: MessageInitShape<In>) =>
    call(method, sent)
      .then((answer) => notifyIfAwaitingReview(answer) || onDone?.(answer), complain)
      .finally(close),
  );
  if (!useCan()(method)) return null;
  return (
    <>
      {/* A button such as Disable turns into its opposite, which a second tap must not press. */}
      <Steady layout={`${children} ${change.submittedAt}`}>
        <Button
          className="action"
          variant="default"
          {...look}
          loading={change.isPending}
          onClick={() => (warning ? setAsked(offer) : change.mutate(input))}
        >
          {children}
        </Button>
      </Steady>
      {asked && (
        <Question
          title={`${asked.label}?`}
          yes={asked.label}
          isBusy={change.isPending}
          onYes={() => change.mutate(asked.input)}
          onNo={close}
        >
          {asked.warning}
        </Question>
      )}
    </>
  );
}
