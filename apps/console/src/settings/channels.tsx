import { toJson } from '@bufbuild/protobuf';
import { useQuery } from '@connectrpc/connect-query';
import { Group, Text } from '@mantine/core';
import {
  ChannelSchema,
  ChannelService,
  plainSurface,
  surfaceDocument,
  surfaceLabel,
} from '@penstock/api';
import { surfaceSchema } from '@penstock/graph';
import { parseOwnJson, type JsonObject } from '@penstock/json';
import { MessageSquare } from 'lucide-react';
import { z } from 'zod';
import { useAll } from '../data/calls';
import { FormAction, setMembersOf } from '../forms/form-action';
import { objectOf, textOf, type Schema } from '../forms/schema';
import { Action, IN_A_ROW } from '../ui/action';
import { Facts, Nothing, Time } from '../ui/bits';
import { Section } from '../ui/page';
import { Listing } from '../ui/table';
import { AccountSummary, SignInAccount } from './telegram-account';

const { listChannels, setChannel, deleteChannel, getStatusSurface, setStatusSurface } =
  ChannelService.method;

const secret = (title: string, description?: string): Schema => ({
  type: 'string',
  format: 'password',
  title,
  description,
});
const API_URL: Schema = {
  type: 'string',
  title: 'URL of the API',
  description: 'Only if it is not the usual one.',
};

const KINDS: Record<string, Record<string, Schema>> = {
  slack: { secret: secret('Bot token'), signingSecret: secret('Signing secret'), url: API_URL },
  telegram: {
    secret: secret('Bot token'),
    receive: { title: 'Receive by', enum: ['webhook', 'polling'] },
    url: API_URL,
  },
  email: {
    url: { type: 'string', examples: ['smtps://user@mail.example'] },
    from: { type: 'string' },
    secret: secret('Password', 'With OAuth2, this is the client secret.'),
    oauth: {
      type: 'object',
      title: 'OAuth2',
      required: ['tokenUrl', 'clientId'],
      properties: {
        tokenUrl: { type: 'string' },
        clientId: { type: 'string' },
        scope: { type: 'string' },
      },
    },
    refreshToken: secret('Refresh token', 'Only with OAuth2, to sign in as a user.'),
  },
  webhook: {
    url: { type: 'string' },
    secret: secret('Secret', 'Leave it empty to have one made.'),
  },
};

const SURFACE = parseOwnJson<Schema>(
  JSON.stringify(z.toJSONSchema(surfaceSchema, { unrepresentable: 'any' })),
);

/** Only what the chosen kind takes, whatever was typed for another. */
function requestOf(values: JsonObject, etag = '') {
  const {
    secret: given,
    signingSecret,
    refreshToken,
    ...rest
  } = setMembersOf(values, KINDS[textOf(values.kind)] ?? {});
  return {
    channel: { name: values.name, kind: values.kind, etag, ...rest },
    secret: given,
    signingSecret,
    refreshToken,
  };
}

export function Channels() {
  const channels = useAll({ method: listChannels, input: {}, itemsOf: (page) => page.channels });
  const status = useQuery(getStatusSurface, {}).data?.status?.surface;
  const form = {
    method: setChannel,
    required: ['name', 'kind'],
    reveal: (answer: { secret: string }) => ({ Secret: answer.secret }),
  };
  const create = (
    <FormAction
      {...form}
      title="New channel"
      request={(values) => ({ ...requestOf(values), createOnly: true })}
      fields={({ kind }) => ({
        name: { type: 'string' },
        kind: { enum: Object.keys(KINDS) },
        ...KINDS[textOf(kind)],
      })}
    >
      New channel
    </FormAction>
  );
  return (
    <>
      <Section
        title="Channels"
        about="How requests, messages and alerts reach people."
        actions={
          <Group gap="xs">
            <SignInAccount look={{ variant: 'default' }} />
            {create}
          </Group>
        }
      >
        <Listing
          query={channels}
          keyOf={({ name }) => name}
          empty={{
            icon: MessageSquare,
            title: 'No channels',
            children:
              'Until you add Slack, Telegram, mail or a webhook, requests are only in the inbox.',
          }}
          columns={{
            Name: ({ name }) => <b>{name}</b>,
            Kind: ({ kind }) => kind,
            Address: (channel) =>
              channel.kind === 'telegram-account' ? (
                <AccountSummary channel={channel} />
              ) : (
                <>
                  {channel.from || channel.url || <Nothing />}
                  {channel.callbackUrl && (
                    <Text size="xs" c="dimmed">
                      It calls back {channel.callbackUrl}
                    </Text>
                  )}
                </>
              ),
            Set: ({ updatedAt }) => <Time at={updatedAt} />,
          }}
          actions={(channel) => {
            const { name, kind, etag } = channel;
            const isAccount = kind === 'telegram-account';
            const fields = {
              ...KINDS[kind],
              ...(kind === 'webhook' && {
                secret: secret('Secret', 'Leave it empty to keep the one that is set.'),
              }),
            };
            const isForStatus =
              status?.kind === (isAccount ? 'telegram' : kind) &&
              (kind !== 'webhook' || [name, channel.url].includes(status.endpoint));
            return (
              <>
                {isAccount ? (
                  <SignInAccount channel={channel} look={IN_A_ROW} />
                ) : (
                  <FormAction
                    {...form}
                    look={IN_A_ROW}
                    title={name}
                    fields={fields}
                    request={(values) => ({
                      ...requestOf(values, etag),
                      ...(kind === 'webhook' && {
                        updateMask: values.secret ? 'url,secret' : 'url',
                      }),
                    })}
                    initial={{
                      name,
                      kind,
                      ...setMembersOf(objectOf(toJson(ChannelSchema, channel)), fields),
                    }}
                  >
                    Replace
                  </FormAction>
                )}
                <Action
                  {...IN_A_ROW}
                  method={deleteChannel}
                  input={{ name }}
                  warning={`Messages that wait for "${name}" will fail.${isForStatus ? ' The status surface uses it, so alerts, and requests that have no other place, would then reach nobody.' : ''}`}
                >
                  Delete
                </Action>
              </>
            );
          }}
        />
      </Section>
      <StatusSurface />
    </>
  );
}

function StatusSurface() {
  const { surface, level = 'failures', etag } = useQuery(getStatusSurface, {}).data?.status ?? {};
  const fields = {
    surface: { ...SURFACE, title: 'Send to' },
    level: { title: 'Which alerts', enum: ['failures', 'all', 'none'] },
  };
  // Without the etag, the form would write over a setting that it has not shown.
  const change = etag && (
    <FormAction
      look={{ variant: 'default' }}
      method={setStatusSurface}
      title="Status surface"
      fields={fields}
      required={['level']}
      initial={{ level, ...(surface && { surface: plainSurface(surface) }) }}
      request={(status) => ({ status: { ...status, etag } })}
    >
      Change
    </FormAction>
  );
  return (
    <Section
      title="Status surface"
      about="Where alerts go, and whatever has no other place."
      actions={change}
    >
      <Facts
        of={{
          'Sent to': surface ? surfaceLabel(surfaceDocument(surface)) : 'Nowhere',
          Alerts: level,
        }}
      />
    </Section>
  );
}
