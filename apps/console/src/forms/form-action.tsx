import {
  fromJson,
  type DescMessage,
  type DescMethodUnary,
  type JsonValue,
  type MessageShape,
} from '@bufbuild/protobuf';
import { Alert, Button, Code, Group, Modal, Stack, type ButtonProps } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { parseOwnJson, printJson, type Json, type JsonObject } from '@penstock/json';
import { useEffect, useState, type ReactNode } from 'react';
import { call, useDialogChange } from '../data/calls';
import { faultsOf } from '../data/errors';
import { useCan } from '../session/session';
import { notifyIfAwaitingReview } from '../ui/action';
import { CopyIcon } from '../ui/bits';
import { SchemaForm, useReadability } from './form';
import { objectOf, type Schema } from './schema';

interface Props<In extends DescMessage, Out extends DescMessage> {
  method: DescMethodUnary<In, Out>;
  title: string;
  /** `isReadable` is false while a field holds text that is no value. */
  fields:
    Record<string, Schema> | ((values: JsonObject, isReadable: boolean) => Record<string, Schema>);
  required?: string[];
  initial?: object;
  /** The request, as protobuf's JSON. The default is the form's values. */
  request?: (values: JsonObject) => object;
  /** Values that are shown this once, by what they are. */
  reveal?: (answer: MessageShape<Out>) => Record<string, string>;
  onDone?: (answer: MessageShape<Out>) => void;
  /** Told of the form's values when it opens, and whenever they change. */
  onValues?: (values: JsonObject) => void;
}

/** Those members of an object that a form has a field for, and that are not empty. */
export function setMembersOf(object: object, fields: Record<string, Schema>) {
  return Object.fromEntries(
    Object.entries(object).filter(([name, value]) => Object.hasOwn(fields, name) && value),
  );
}

/** A button that opens a form for one call. It is not there for someone who may not make that call. */
export function FormAction<In extends DescMessage, Out extends DescMessage>({
  children,
  look,
  ...form
}: Props<In, Out> & { children: ReactNode; look?: ButtonProps }) {
  const [isOpen, dialog] = useDisclosure();
  if (!useCan()(form.method)) return null;
  return (
    <>
      <Button {...look} onClick={dialog.open}>
        {children}
      </Button>
      <Modal
        opened={isOpen}
        onClose={dialog.close}
        title={form.title}
        closeOnClickOutside={false}
        size={500}
      >
        <Dialog {...form} onClose={dialog.close} />
      </Modal>
    </>
  );
}

function Dialog<In extends DescMessage, Out extends DescMessage>({
  method,
  fields,
  required,
  initial = {},
  request = (values) => values,
  reveal,
  onDone,
  onValues,
  onClose,
}: Props<In, Out> & { onClose: () => void }) {
  const [value, setValue] = useState<Json | undefined>(() => parseOwnJson(printJson(initial)));
  // An etag is that of what the form was filled from, however often the list behind it is read again.
  const [requestOf] = useState(() => request);
  const { isReadable, onUnreadable } = useReadability();
  const values = objectOf(value);
  useEffect(() => onValues?.(values), [value]);
  const sending = useDialogChange(async () => {
    const input = fromJson(method.input, parseOwnJson<JsonValue>(printJson(requestOf(values))));
    const answer = await call(method, input);
    if (!notifyIfAwaitingReview(answer)) onDone?.(answer);
    const revealed = Object.entries(reveal?.(answer) ?? {}).filter(([, text]) => text);
    if (revealed.length === 0) onClose();
    return revealed;
  });
  if (sending.data?.length) return <Revealed values={sending.data} onClose={onClose} />;

  const properties = typeof fields === 'function' ? fields(values, isReadable) : fields;
  // The server names a field within its request, and the form knows only the field.
  const faults = faultsOf(sending.error).map(({ path, message }) => {
    const camel = path.replace(/_(\w)/g, (_, letter) => letter.toUpperCase()).replace(/Json\b/, '');
    const parts = camel.split('.');
    const start = parts.findIndex((part) => Object.hasOwn(properties, part.replace(/\[.*/, '')));
    return { path: parts.slice(Math.max(0, start)).join('.'), message };
  });
  return (
    <Stack
      component="form"
      onSubmit={(event) => {
        event.preventDefault();
        sending.mutate(undefined);
      }}
    >
      <SchemaForm
        schema={{ type: 'object', properties, required }}
        value={value}
        onChange={setValue}
        faults={faults}
        onUnreadable={onUnreadable}
      />
      <Group justify="flex-end" gap="xs">
        <Button variant="default" onClick={onClose}>
          Cancel
        </Button>
        <Button type="submit" loading={sending.isPending} disabled={!isReadable}>
          Save
        </Button>
      </Group>
    </Stack>
  );
}

function Revealed({ values, onClose }: { values: [string, string][]; onClose: () => void }) {
  return (
    <Stack>
      <Alert>Copy this now. A secret is not shown again.</Alert>
      {values.map(([what, text]) => (
        <div key={what} role="group" aria-label={what}>
          {what}
          <Group gap={4} wrap="nowrap">
            <Code p="xs" flex={1} className="prose">
              {text}
            </Code>
            <CopyIcon text={text} what={what.toLowerCase()} />
          </Group>
        </div>
      ))}
      <Button onClick={onClose}>Done</Button>
    </Stack>
  );
}
