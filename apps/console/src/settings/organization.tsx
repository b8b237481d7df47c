import { useQuery } from '@connectrpc/connect-query';
import { Alert, Checkbox, Group, TextInput } from '@mantine/core';
import {
  isoOf,
  OrganizationService,
  SubjectService,
  type EraseSubjectResponse,
} from '@penstock/api';
import { useState } from 'react';
import { FormAction } from '../forms/form-action';
import type { Schema } from '../forms/schema';
import { useCan } from '../session/session';
import { Action } from '../ui/action';
import { Facts, Time } from '../ui/bits';
import { Section } from '../ui/page';
import { Loaded } from '../ui/states';
import { counted } from '../ui/words';

const { getOrganization, updateOrganization } = OrganizationService.method;

const FIELDS: Record<string, Schema> = {
  requireReview: {
    type: 'boolean',
    title: 'Require reviews',
    description: 'A second person approves each change to a pipeline or a variable.',
  },
  retentionDays: { type: 'integer', title: 'Days that runs are kept' },
  redactPaths: {
    type: 'array',
    title: 'Redacted paths',
    description:
      'Their values reach partners, but are never stored. "*" is any one member, and "**" is any depth.',
    items: { type: 'string', title: 'Path', examples: ['**.cardNumber'] },
  },
};

export function OrganizationSettings() {
  const query = useQuery(getOrganization, {}, { select: ({ organization }) => organization });
  return (
    <>
      <Loaded query={query}>
        {({ requireReview, retentionDays, redactPaths, etag }) => (
          <Section
            title="Organization"
            about="How changes are made, and what history keeps."
            actions={
              <FormAction
                look={{ variant: 'default' }}
                method={updateOrganization}
                title="Organization"
                fields={FIELDS}
                required={['retentionDays']}
                initial={{ requireReview, retentionDays, redactPaths }}
                request={(values) => ({
                  organization: { ...values, etag },
                  updateMask: Object.keys(FIELDS).join(),
                })}
              >
                Change
              </FormAction>
            }
          >
            <Facts
              of={{
                Reviews: requireReview
                  ? 'A second person approves each change'
                  : 'Changes take effect at once',
                'Runs are kept for': counted(retentionDays, 'day'),
                Redacted:
                  redactPaths.length > 0 ? <code>{redactPaths.join(', ')}</code> : 'Nothing',
              }}
            />
          </Section>
        )}
      </Loaded>
      <Erasure />
    </>
  );
}

function Erasure() {
  const [subject, setSubject] = useState({ type: '', id: '', kill: false });
  const [receipt, setReceipt] = useState<EraseSubjectResponse & { name: string }>();
  const name = `${subject.type}:${subject.id}`;
  if (!useCan()(SubjectService.method.eraseSubject)) return null;
  return (
    <Section
      title="Erase a subject"
      about="Removes what is stored about one customer or order, and about every subject that has it as a key."
    >
      <Group gap="xs" align="flex-end">
        <TextInput
          label="Type"
          placeholder="customer"
          value={subject.type}
          onChange={({ target }) => setSubject({ ...subject, type: target.value.trim() })}
        />
        <TextInput
          label="Id"
          value={subject.id}
          onChange={({ target }) => setSubject({ ...subject, id: target.value })}
        />
        <Action
          method={SubjectService.method.eraseSubject}
          disabled={!subject.type || !subject.id}
          input={subject}
          warning={`The payloads, steps, messages and measures of ${name} are removed for good.`}
          onDone={(answer) => setReceipt({ ...answer, name })}
        >
          Erase
        </Action>
      </Group>
      <Checkbox
        label="Kill its live runs first"
        checked={subject.kill}
        onChange={({ target }) => setSubject({ ...subject, kill: target.checked })}
      />
      {receipt?.removed && (
        <Alert role="status" className="prose">
          Erased {receipt.name}: {counted(receipt.removed.subjects, 'subject')},{' '}
          {counted(receipt.removed.runs, 'run')}, {counted(receipt.removed.events, 'event')} and{' '}
          {counted(receipt.removed.messages, 'message')}. The last copies expire on{' '}
          <Time
            at={[receipt.natsExpiresAt, receipt.restateExpiresAt]
              .map((each) => isoOf(each) ?? '')
              .toSorted()
              .at(-1)}
          />
          .
        </Alert>
      )}
    </Section>
  );
}
