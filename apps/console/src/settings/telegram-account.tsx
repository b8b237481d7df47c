import { useQuery } from '@connectrpc/connect-query';
import { Text, type ButtonProps } from '@mantine/core';
import { useLocalStorage } from '@mantine/hooks';
import { ChannelService, MessageService, type Channel } from '@penstock/api';
import { useRef } from 'react';
import { FormAction } from '../forms/form-action';
import { textOf, type Schema } from '../forms/schema';
import { useCan, useSession } from '../session/session';
import { Time } from '../ui/bits';

const { startTelegramSignIn, finishTelegramSignIn } = ChannelService.method;
const { getTelegramStatus } = MessageService.method;

const ACCOUNT: Record<string, Schema> = {
  name: { type: 'string', description: 'The name of its channel.' },
  phone: { type: 'string', examples: ['+15551234567'] },
  apiId: { type: 'integer', title: 'API id', description: 'From my.telegram.org.' },
  apiHash: { type: 'string', format: 'password', title: 'API hash' },
  url: { type: 'string', title: 'Server', description: 'Only if it is not the usual one.' },
};

const PROOF: Record<string, Schema> = {
  code: { type: 'string', title: 'Login code' },
  password: {
    type: 'string',
    format: 'password',
    title: 'Two-step password',
    description: 'Only if the account has one.',
  },
};

/** The server forgets a sign-in that has waited this long for its code. */
const CODE_LIFETIME_MS = 15 * 60_000;

/** The name of the channel whose code is awaited. A phone may reload the page while its owner reads the code. */
function useAwaitedCode(channel: Channel | undefined) {
  const { organizationId } = useSession().standing;
  const [awaited, keep, forget] = useLocalStorage<{ name: string; until: number } | undefined>({
    key: `penstock.telegram-sign-in.${organizationId}.${channel?.name ?? ''}`,
  });
  return {
    waiting: awaited && awaited.until > Date.now() ? awaited.name : '',
    remember: (name: string) => keep({ name, until: Date.now() + CODE_LIFETIME_MS }),
    forget,
  };
}

/** Signs a Telegram user account in, or with `channel` signs that one in again. */
export function SignInAccount({ channel, look }: { channel?: Channel; look: ButtonProps }) {
  const asked = useRef('');
  const { waiting, remember, forget } = useAwaitedCode(channel);
  return (
    <>
      <FormAction
        look={look}
        method={startTelegramSignIn}
        title="Sign a Telegram account in"
        fields={ACCOUNT}
        required={['name', 'phone', 'apiId', 'apiHash']}
        initial={channel ? { name: channel.name, ...(channel.url && { url: channel.url }) } : {}}
        request={(values) => {
          asked.current = textOf(values.name);
          return values;
        }}
        onDone={() => remember(asked.current)}
      >
        {channel ? 'Sign in again' : 'Add a Telegram account'}
      </FormAction>
      {waiting && (
        <FormAction
          key={waiting}
          look={{ ...look, variant: 'filled' }}
          method={finishTelegramSignIn}
          title={`Telegram has sent a code for ${waiting}`}
          fields={PROOF}
          required={['code']}
          request={(values) => ({ ...values, name: waiting })}
          onDone={forget}
        >
          Enter the code
        </FormAction>
      )}
    </>
  );
}

/** Who an account is, and whether Telegram is limiting it. */
export function AccountSummary({ channel: { name, username, botId } }: { channel: Channel }) {
  const enabled = useCan()(getTelegramStatus);
  const status = useQuery(getTelegramStatus, { account: name }, { enabled }).data?.status;
  return (
    <>
      {username ? `@${username}` : botId}
      {status?.status === 'limited' && (
        <Text size="xs">
          Limited ({status.reason}), so its messages wait. Next check:{' '}
          <Time at={status.nextCheckAt} />
        </Text>
      )}
    </>
  );
}
