import { Code } from '@connectrpc/connect';
import { ApiError, invalidField, notFound } from '@penstock/api';
import type { SignedCall } from '@penstock/service-kit';
import type { ChannelKind, ChannelStore } from '../channels/store';
import type { Wire } from '../providers/wire';
import type { Conversation } from './conversation';

// What the routes that providers call have in common.

export interface ChatDependencies {
  channels: ChannelStore;
  wire: Wire;
  conversation: Conversation;
}

export async function channelCalled(
  { channels }: ChatDependencies,
  call: SignedCall,
  kind: ChannelKind,
) {
  const { id = '' } = call.params;
  const channel = await channels.open(id);
  if (channel?.kind !== kind) throw notFound('channel', id);
  return channel;
}

export function unverifiedCallback(): ApiError {
  return new ApiError(
    Code.Unauthenticated,
    'This callback cannot be verified as coming from the provider.',
  );
}

export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw invalidField('', 'The body is not JSON.');
  }
}
