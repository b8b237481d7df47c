import { Button, Checkbox, Group, Stack, Text, Textarea } from '@mantine/core';
import {
  choicesOf,
  opensWidget,
  RequestService,
  SAME_DATA_RULE,
  specOf,
  type Reply,
  type Request,
} from '@penstock/api';
import { APPROVE, DENY } from '@penstock/graph';
import { printJson } from '@penstock/json';
import { useState } from 'react';
import { call, useChange } from '../data/calls';
import { FaultList } from '../forms/context';
import { SchemaForm, useReadability } from '../forms/form';
import { fieldFaultsOf, type Watch } from '../ui/refusal';
import type { AnswerData } from './answer-data';

type Given = Partial<Pick<Reply, 'action' | 'text'>>;

interface Props {
  request: Request;
  data: AnswerData;
  watch: Watch;
}

/** Buttons, a question, a grant or a form, as the request's kind has it. */
export function AnswerForm({ request, data, watch }: Props) {
  const spec = specOf(request);
  const { kind, capabilities, quorum = 1 } = spec;
  const { schema } = data;
  const canGive = (name: string) => !request.refusedCapabilities.includes(name);
  const [granted, setGranted] = useState(capabilities.filter(canGive));
  const [words, setWords] = useState('');
  const { isReadable, onUnreadable } = useReadability();

  const answering = useChange((given: Given) => {
    // Saying no needs no form to be filled in.
    const filled =
      given.action === DENY
        ? undefined
        : kind === 'grant'
          ? { approvedCapabilities: granted }
          : (data.toSend ?? (kind === 'input' ? {} : undefined));
    const reply = {
      ...given,
      note: given.text ? '' : words,
      dataJson: filled === undefined ? '' : printJson(filled),
    };
    return watch(call(RequestService.method.answerRequest, { id: request.id, reply }));
  });
  // The last faults stay while it is sent again, since the buttons would move up without them.
  const [lastError, setLastError] = useState<unknown>();
  if (answering.error && answering.error !== lastError) setLastError(answering.error);
  const faults = fieldFaultsOf(lastError);
  const isBusy = (given: Given) =>
    answering.isPending && answering.variables.action === given.action;
  const button = (label: string, given: Given, style = 'primary') => (
    <Button
      key={given.action ?? ''}
      className="answer"
      variant={style === 'primary' ? 'filled' : 'default'}
      c={style === 'danger' ? 'var(--bad)' : undefined}
      loading={isBusy(given)}
      disabled={
        (answering.isPending && !isBusy(given)) ||
        answering.isSuccess ||
        (!isReadable && given.action !== DENY) ||
        given.text === ''
      }
      onClick={() => answering.mutate(given)}
    >
      {label}
    </Button>
  );
  const usualStyle = (id: string) => ({ [APPROVE]: 'primary', [DENY]: 'danger' })[id] ?? '';
  const choices = choicesOf(spec).filter(
    ({ id }) => !request.refusedActions.includes(id) && !opensWidget(spec, id),
  );
  const isQuestion = kind === 'question';

  return (
    <Stack gap="sm">
      {schema ? (
        <SchemaForm
          schema={schema}
          name="data"
          value={data.value}
          onChange={data.setValue}
          faults={faults}
          onUnreadable={onUnreadable}
        />
      ) : (
        <FaultList faults={faults} />
      )}
      {schema && quorum > 1 && (
        <Text size="xs" c="dimmed">
          {SAME_DATA_RULE}
        </Text>
      )}
      {kind === 'grant' && (
        <Checkbox.Group
          label="What to grant"
          description="You can give only what you hold yourself."
          value={granted}
          onChange={setGranted}
        >
          <Stack gap={8} mt={8}>
            {capabilities.map((name) => (
              <Checkbox
                key={name}
                value={name}
                label={<code>{name}</code>}
                disabled={!canGive(name)}
              />
            ))}
          </Stack>
        </Checkbox.Group>
      )}
      {kind !== 'input' && (
        <Textarea
          aria-label={isQuestion ? 'Your answer' : 'Note'}
          placeholder={isQuestion ? 'Your answer' : 'Add a note, if you like'}
          autosize
          maxRows={6}
          value={words}
          onChange={({ target }) => setWords(target.value)}
        />
      )}
      {request.refusedActions.length > 0 && (
        <Text size="sm" c="dimmed">
          You asked for this, so you cannot approve it.
        </Text>
      )}
      <Group gap="xs">
        {choices.map(({ id, label, style }) =>
          button(label, { action: id }, isQuestion ? '' : style || usualStyle(id)),
        )}
        {isQuestion && button('Send', { text: words.trim() })}
        {kind === 'input' && button('Submit', {})}
      </Group>
    </Stack>
  );
}
