import { Button, Group, Stack, Text, Textarea, Title } from '@mantine/core';
import { APPROVE, DENY } from '@penstock/graph';
import type { Json } from '@penstock/json';
import { useState } from 'react';
import { useChange } from '../data/calls';
import { FaultList } from '../forms/context';
import { listOf, objectOf, textOf } from '../forms/schema';
import { confirmDone } from '../ui/action';
import { JsonView } from '../ui/json-view';
import { fieldFaultsOf } from '../ui/refusal';
import { Steady } from '../ui/steady';
import type { Submit } from './showing';

const TONES: Record<string, string> = { '+': 'good', '-': 'bad', '@': 'quiet' };

/** Penstock's own page for a review, `ENGINE_WIDGETS.review`. Without `submit`, it can only be read. */
export function ReviewPage({ input, submit }: { input: Json; submit: Submit | undefined }) {
  const sections = listOf(objectOf(input).sections);
  return (
    <Stack gap="md">
      {sections.map((section, index) => (
        <Section key={index} section={section} />
      ))}
      {sections.length === 0 && input !== null && <JsonView value={input} label="What to review" />}
      {submit && <Verdict submit={submit} />}
    </Stack>
  );
}

function Section({ section }: { section: Json }) {
  const { title, text, diff, json } = objectOf(section);
  return (
    <Stack component="section" gap={4}>
      <Title order={2} size="h3">
        {textOf(title)}
      </Title>
      <Text size="sm" className="prose">
        {textOf(text)}
      </Text>
      {typeof diff === 'string' && <Diff diff={diff} />}
      {json !== undefined && <JsonView value={json} label={textOf(title) || 'Data'} />}
    </Stack>
  );
}

function Diff({ diff }: { diff: string }) {
  // A mark that reorders or hides text must not keep a reviewer from seeing what is there.
  const plain = diff.replace(
    /[^\P{C}\n\t]/gu,
    (mark) => `<U+${mark.codePointAt(0)?.toString(16)}>`,
  );
  return (
    <div className="json diff">
      <pre tabIndex={0} role="group" aria-label="Diff">
        {plain
          .trimEnd()
          .split('\n')
          .map((line, index) => (
            <div
              key={index}
              data-tone={/^(?:\+{3}|-{3}) /.test(line) ? 'quiet' : TONES[line.charAt(0)]}
            >
              {line}
            </div>
          ))}
      </pre>
    </div>
  );
}

function Verdict({ submit }: { submit: Submit }) {
  const [note, setNote] = useState('');
  const sending = useChange((verdict: string) =>
    submit(JSON.stringify({ verdict, note })).then(() => confirmDone('Submitted.')),
  );
  const pressing = (verdict: string) => ({
    className: 'answer',
    disabled: sending.isPending,
    onClick: () => sending.mutate(verdict),
  });
  return (
    <Stack gap="sm">
      <FaultList faults={fieldFaultsOf(sending.error)} />
      <Textarea
        aria-label="Note"
        placeholder="Add a note, if you like"
        autosize
        maxRows={6}
        value={note}
        onChange={({ target }) => setNote(target.value)}
      />
      <Steady layout={String(sending.submittedAt)}>
        <Group gap="xs">
          <Button {...pressing(APPROVE)}>Approve</Button>
          <Button variant="default" c="var(--bad)" {...pressing(DENY)}>
            Deny
          </Button>
        </Group>
      </Steady>
    </Stack>
  );
}
