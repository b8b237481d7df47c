import { Anchor, Group, Text } from '@mantine/core';
import {
  EventService,
  RunStatus,
  triggerOfWebhook,
  WEBHOOK_SCHEMES,
  WebhookService,
  type Webhook,
} from '@penstock/api';
import { Inbox, Webhook as WebhookIcon } from 'lucide-react';
import { useRef } from 'react';
import { useAll, usePages } from '../data/calls';
import { useSearch } from '../data/search';
import { FormAction, setMembersOf } from '../forms/form-action';
import type { Schema } from '../forms/schema';
import { Action, IN_A_ROW } from '../ui/action';
import { CopyIcon, Muted, Pill, RunLink, Status, Time } from '../ui/bits';
import { Section } from '../ui/page';
import { Listing } from '../ui/table';

const { listWebhooks, createWebhook, updateWebhook, deleteWebhook, rotateWebhookSecret } =
  WebhookService.method;

const READING = {
  header: {
    type: 'string',
    description: 'For hmac-sha256 and token: the header with the signature or the token.',
  },
  eventType: {
    type: 'string',
    description: 'The same for every delivery. Or name a header or a field below.',
  },
  eventTypeHeader: { type: 'string' },
  eventTypeField: { type: 'string' },
  eventTypePrefix: { type: 'string', examples: ['erp.'] },
  deliveryIdHeader: { type: 'string' },
  deliveryIdField: { type: 'string' },
  connection: {
    type: 'string',
    description: 'For github: polls watched pull requests through it.',
  },
} satisfies Record<string, Schema>;
const SECRET: Schema = {
  type: 'string',
  format: 'password',
  description: 'Leave it empty to have one made.',
};

const VERIFY_TOKEN: Schema = {
  ...SECRET,
  description: 'Meta sends it when it tries the endpoint. Leave it empty to have one made.',
};

/** Where each delivery names its own type, this shows where. */
function triggerFiredBy({
  eventType,
  eventTypeHeader,
  eventTypeField,
  eventTypePrefix,
  scheme,
}: Webhook): string {
  const named = eventTypeHeader || eventTypeField;
  if (named) return triggerOfWebhook(`${eventTypePrefix}<${named.replaceAll('.', ' ')}>`);
  return scheme === 'github' && !eventType
    ? 'By the kind of event'
    : triggerOfWebhook(eventType ? eventTypePrefix + eventType : undefined);
}

export function Webhooks() {
  const [search, setSearch] = useSearch();
  const webhooks = useAll({ method: listWebhooks, input: {}, itemsOf: (page) => page.webhooks });
  const chosen = webhooks.data?.find(({ key }) => key === search('key')) ?? webhooks.data?.[0];
  const deliveries = useRef<HTMLDivElement>(null);
  function showDeliveries(key: string): void {
    setSearch({ key });
    // Below a long list of endpoints, they would change out of sight.
    deliveries.current?.scrollIntoView();
  }
  const create = (
    <FormAction
      method={createWebhook}
      title="New endpoint"
      fields={({ scheme }) => ({
        key: { type: 'string' },
        scheme: { enum: WEBHOOK_SCHEMES },
        secret: SECRET,
        ...(scheme === 'meta' && { verifyToken: VERIFY_TOKEN }),
        ...READING,
      })}
      required={['key', 'scheme']}
      request={({ secret, verifyToken, ...webhook }) => ({
        webhook: { ...webhook, ...(webhook.scheme === 'meta' && { verifyToken }) },
        secret,
      })}
      reveal={({ webhook, secret, verifyToken }) => ({
        URL: webhook?.url ?? '',
        Secret: secret,
        'Verify token': verifyToken,
      })}
    >
      New endpoint
    </FormAction>
  );
  return (
    <>
      <Section
        title="Webhook endpoints"
        about="Each signed delivery becomes an event."
        actions={create}
      >
        <Listing
          query={webhooks}
          keyOf={({ key }) => key}
          empty={{
            icon: WebhookIcon,
            title: 'No endpoints',
            children: 'An editor can create one, and give its URL and secret to the sender.',
          }}
          columns={{
            Key: ({ key, enabled }) => (
              <>
                <Anchor
                  component="button"
                  ta="left"
                  inherit
                  fw={580}
                  aria-label={`Deliveries of ${key}`}
                  onClick={() => showDeliveries(key)}
                >
                  {key}
                </Anchor>{' '}
                {enabled === false && <Pill tone="quiet">Disabled</Pill>}
              </>
            ),
            Scheme: ({ scheme }) => scheme,
            Fires: (webhook) => <code>{triggerFiredBy(webhook)}</code>,
            URL: ({ url }) => (
              <Group gap={2} wrap="nowrap">
                <Text span truncate fz="xs" maw={220} className="mono">
                  {url}
                </Text>
                <CopyIcon text={url} what="URL" />
              </Group>
            ),
          }}
          actions={(webhook) => <Controls webhook={webhook} />}
        />
      </Section>
      {chosen && (
        <div ref={deliveries}>
          <Deliveries webhook={chosen} />
        </div>
      )}
    </>
  );
}

function Controls({ webhook }: { webhook: Webhook }) {
  const { key, scheme, etag, enabled = true } = webhook;
  const verifyToken = { ...SECRET, description: 'Leave it empty to keep the one that is set.' };
  const fields = { ...READING, ...(scheme === 'meta' && { verifyToken }) };
  return (
    <>
      <FormAction
        look={IN_A_ROW}
        method={updateWebhook}
        title={key}
        fields={fields}
        initial={setMembersOf(webhook, READING)}
        request={(values) => ({
          webhook: { ...values, key, etag },
          updateMask: Object.keys(fields).join(),
        })}
      >
        Edit
      </FormAction>
      <FormAction
        look={IN_A_ROW}
        method={rotateWebhookSecret}
        title="New secret"
        fields={{
          secret: {
            ...SECRET,
            description: 'The old one works for 24 more hours. Leave this empty to have one made.',
          },
        }}
        request={(values) => ({ ...values, key, etag })}
        reveal={({ secret }) => ({ Secret: secret })}
      >
        Rotate
      </FormAction>
      <Action {...IN_A_ROW} method={updateWebhook} input={{ webhook: { key, enabled: !enabled } }}>
        {enabled ? 'Disable' : 'Enable'}
      </Action>
      <Action
        {...IN_A_ROW}
        method={deleteWebhook}
        input={{ key }}
        warning={`The URL of "${key}" stops working for good.`}
      >
        Delete
      </Action>
    </>
  );
}

function Deliveries({ webhook: { id, key } }: { webhook: Webhook }) {
  const deliveries = usePages({
    method: EventService.method.listWebhookDeliveries,
    input: { webhookId: id },
    itemsOf: (page) => page.deliveries,
    isLive: true,
  });
  return (
    <Section title={`Deliveries to ${key}`}>
      <Listing
        query={deliveries}
        keyOf={({ eventId }) => eventId}
        empty={{
          icon: Inbox,
          title: 'Nothing has been accepted',
          children: 'A delivery with a bad signature is refused with 401, and is not listed.',
        }}
        columns={{
          Received: ({ receivedAt }) => <Time at={receivedAt} />,
          Type: ({ eventType }) => <code>{eventType}</code>,
          Runs: ({ runs, pipelineKeys }) =>
            runs.length === 0 ? (
              <Muted>
                {pipelineKeys.length > 0
                  ? `It started ${pipelineKeys.join(', ')}, whose runs are no longer kept`
                  : 'No pipeline had its trigger'}
              </Muted>
            ) : (
              runs.map((run) => (
                <Group key={run.id} gap="xs">
                  <Status status={RunStatus[run.status]} />
                  {run.pipelineKey}
                  <RunLink id={run.id} />
                </Group>
              ))
            ),
        }}
      />
    </Section>
  );
}
