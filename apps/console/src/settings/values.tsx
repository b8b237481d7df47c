import { Text } from '@mantine/core';
import { SecretService, VariableService } from '@penstock/api';
import { Lock, Variable } from 'lucide-react';
import { useAll } from '../data/calls';
import { FormAction } from '../forms/form-action';
import type { Schema } from '../forms/schema';
import { Action, IN_A_ROW } from '../ui/action';
import { Time } from '../ui/bits';
import { Section } from '../ui/page';
import { Listing } from '../ui/table';
import { firstFew } from '../ui/words';

const { listSecrets, setSecret, deleteSecret } = SecretService.method;
const { listVariables, setVariable, deleteVariable } = VariableService.method;

const NAME: Schema = {
  type: 'string',
  description: 'Letters, digits, "_" and "-".',
};
const SECRET: Record<string, Schema> = {
  value: { type: 'string', format: 'password' },
  hosts: {
    type: 'array',
    items: { type: 'string', examples: ['erp.example'] },
    description: 'It is sent to no other.',
  },
};
const VARIABLE: Record<string, Schema> = { value: { type: 'string' } };

const asNew = (values: object) => ({ ...values, createOnly: true });

export function useSecrets() {
  return useAll({ method: listSecrets, input: {}, itemsOf: ({ secrets }) => secrets });
}

export function Secrets() {
  const required = ['name', 'value', 'hosts'];
  const create = (
    <FormAction
      method={setSecret}
      title="New secret"
      fields={{ name: NAME, ...SECRET }}
      required={required}
      initial={{ hosts: [''] }}
      request={asNew}
    >
      New secret
    </FormAction>
  );
  return (
    <Section
      title="Secrets"
      about="A request uses one as {{secrets.NAME}}. It cannot be read back."
      actions={create}
    >
      <Listing
        query={useSecrets()}
        keyOf={({ name }) => name}
        empty={{
          icon: Lock,
          title: 'No secrets',
          children: 'An owner can keep passwords and tokens here.',
        }}
        columns={{
          Name: ({ name }) => <code>{name}</code>,
          'May be sent to': ({ hosts }) => firstFew(hosts).join(', '),
          Set: ({ updatedAt }) => <Time at={updatedAt} />,
        }}
        actions={({ name, hosts, etag }) => (
          <>
            <FormAction
              look={IN_A_ROW}
              method={setSecret}
              title={name}
              fields={SECRET}
              required={required}
              initial={{ hosts }}
              request={(values) => ({ ...values, name, etag })}
            >
              Replace
            </FormAction>
            <Action
              {...IN_A_ROW}
              method={deleteSecret}
              input={{ name }}
              warning={`Requests that use ${name} will fail.`}
            >
              Delete
            </Action>
          </>
        )}
      />
    </Section>
  );
}

export function Variables() {
  const variables = useAll({ method: listVariables, input: {}, itemsOf: (page) => page.variables });
  const create = (
    <FormAction
      method={setVariable}
      title="New variable"
      fields={{ name: NAME, ...VARIABLE }}
      required={['name']}
      request={asNew}
    >
      New variable
    </FormAction>
  );
  return (
    <Section title="Variables" about="A graph reads one as {{vars.NAME}}." actions={create}>
      <Listing
        query={variables}
        keyOf={({ name }) => name}
        empty={{
          icon: Variable,
          title: 'No variables',
          children: 'An editor can keep here what differs between staging and production.',
        }}
        columns={{
          Name: ({ name }) => <code>{name}</code>,
          Value: ({ value }) => (
            <Text inherit lineClamp={3} className="prose">
              {value}
            </Text>
          ),
          Set: ({ updatedAt }) => <Time at={updatedAt} />,
        }}
        actions={({ name, value, etag }) => (
          <>
            <FormAction
              look={IN_A_ROW}
              method={setVariable}
              title={name}
              fields={VARIABLE}
              initial={{ value }}
              request={(values) => ({ ...values, name, etag })}
            >
              Edit
            </FormAction>
            <Action
              {...IN_A_ROW}
              method={deleteVariable}
              input={{ name }}
              warning={`Steps that use ${name} will fail.`}
            >
              Delete
            </Action>
          </>
        )}
      />
    </Section>
  );
}
