import { timestampMs } from '@bufbuild/protobuf/wkt';
import { Text } from '@mantine/core';
import { ApiKeyService, type ApiKey } from '@penstock/api';
import type { JsonObject } from '@penstock/json';
import { KeyRound } from 'lucide-react';
import { usePages } from '../data/calls';
import { FormAction } from '../forms/form-action';
import type { Schema } from '../forms/schema';
import { useSession } from '../session/session';
import { Action, IN_A_ROW } from '../ui/action';
import { Pill, Time } from '../ui/bits';
import { Section } from '../ui/page';
import { Listing } from '../ui/table';
import { shortId } from '../ui/words';
import { useRoleField } from './roles';

const { listApiKeys, createApiKey, revokeApiKey } = ApiKeyService.method;

const DAY_MS = 86_400_000;

function requestOf({ days, ...rest }: JsonObject) {
  return typeof days === 'number'
    ? { ...rest, expiresAt: new Date(Date.now() + days * DAY_MS).toISOString() }
    : rest;
}

function State({ apiKey: { revokedAt, expiresAt } }: { apiKey: ApiKey }) {
  if (revokedAt) return <Pill tone="quiet">Revoked</Pill>;
  return expiresAt && timestampMs(expiresAt) < Date.now() ? (
    <Pill tone="quiet">Expired</Pill>
  ) : (
    <Pill tone="good">Active</Pill>
  );
}

export function Keys() {
  const { permissions, actor } = useSession().standing;
  const keys = usePages({ method: listApiKeys, input: {}, itemsOf: (page) => page.keys });
  const fields: Record<string, Schema> = {
    name: { type: 'string' },
    role: useRoleField(),
    permissions: {
      type: 'array',
      title: 'More permissions',
      items: { type: 'string', enum: permissions },
    },
    days: { title: 'Days until it expires', enum: [1, 7, 30, 90, 365], examples: ['Never'] },
  };
  const create = (
    <FormAction
      method={createApiKey}
      title="New key"
      fields={fields}
      request={requestOf}
      reveal={({ apiKey }) => ({ Key: apiKey })}
    >
      New key
    </FormAction>
  );
  return (
    <Section
      title="API keys"
      about="For programs. A key is shown once, when it is made."
      actions={create}
    >
      <Listing
        query={keys}
        keyOf={({ id }) => id}
        empty={{
          icon: KeyRound,
          title: 'No keys',
          children: 'Make one for each program that calls Penstock.',
        }}
        columns={{
          Key: ({ id, name }) => (
            <>
              <b>{name || 'Unnamed'}</b>
              <Text size="xs" c="dimmed">
                …{shortId(id)}
              </Text>
            </>
          ),
          May: (key) => [key.role, ...key.permissions].filter(Boolean).join(', '),
          State: (key) => <State apiKey={key} />,
          Created: ({ createdAt }) => <Time at={createdAt} />,
          Expires: ({ expiresAt }) => <Time at={expiresAt} />,
        }}
        actions={({ id, revokedAt }) =>
          !revokedAt && (
            <Action
              {...IN_A_ROW}
              method={revokeApiKey}
              input={{ id }}
              warning={
                actor === `key:${id}`
                  ? 'You are signed in with this key, and will be signed out.'
                  : 'Whatever uses this key stops working, for good.'
              }
            >
              Revoke
            </Action>
          )
        }
      />
    </Section>
  );
}
